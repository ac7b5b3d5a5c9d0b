"""Verifying and exporting the trail."""
