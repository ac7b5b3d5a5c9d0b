"""Clips bought from a remote provider."""
