"""Tagging and searching clips."""
