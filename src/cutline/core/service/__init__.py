"""What callers do with a job of any kind."""
