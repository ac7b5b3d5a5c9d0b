"""Adding, tagging and searching clips."""
