"""Column types, at the path from which released migrations import them."""
