"""Tallies, timings and what replay reads."""
