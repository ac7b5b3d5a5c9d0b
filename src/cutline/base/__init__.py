"""Errors, units, text and logs: what everything else builds on."""
