"""Who may do what: callers, roles and API keys."""
