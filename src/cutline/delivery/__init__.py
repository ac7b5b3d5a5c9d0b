"""How uploaded images reach browsers: which widths and formats, and under which URLs."""
