"""Buying clips, and following up remote work."""
