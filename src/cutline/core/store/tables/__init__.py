"""The core's tables."""
