"""The arithmetic of statistics, trends and replay, with no I/O."""
