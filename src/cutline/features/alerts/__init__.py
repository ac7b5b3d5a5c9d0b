"""Things that need an operator's eye."""
