"""The HTTP API. It assembles the routes of the core and of each feature."""
