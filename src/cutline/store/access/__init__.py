"""Keys, sessions and webhooks."""
