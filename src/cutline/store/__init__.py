"""Only the column types are here: released migrations import them by this name, and are never edited."""
