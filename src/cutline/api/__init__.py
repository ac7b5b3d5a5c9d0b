"""The HTTP API: parses requests, calls the use cases, and answers."""
