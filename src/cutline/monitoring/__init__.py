"""Measures of finished jobs, the trends in them, and policy replay, with no I/O."""
