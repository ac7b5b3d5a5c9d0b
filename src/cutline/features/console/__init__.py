"""The web console, and signing in to it."""
