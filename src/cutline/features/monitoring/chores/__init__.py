"""Counting finished jobs, and watching the counts."""
