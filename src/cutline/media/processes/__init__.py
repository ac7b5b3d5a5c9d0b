"""The child processes in which media code runs."""
