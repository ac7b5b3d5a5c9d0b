"""Optimizing image files, and judging a policy."""
