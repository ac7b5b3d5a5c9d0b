"""Clips bought from a remote provider."""

GENERATE = "generate"  # Its kind of job.
