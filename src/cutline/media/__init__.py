"""Media code. It takes a `checkpoint` callable, and knows nothing of jobs."""
