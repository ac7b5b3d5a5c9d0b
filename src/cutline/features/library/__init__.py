"""Tagging and searching clips."""

TAG = "tag"  # Its kind of job.
