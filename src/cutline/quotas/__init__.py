"""What each tenant may store, and how tenants share a server."""
