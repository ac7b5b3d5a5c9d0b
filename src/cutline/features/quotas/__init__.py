"""What each tenant may store."""
