"""Remote work: purchases, what providers said, and settling it."""
