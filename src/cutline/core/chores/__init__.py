"""Bounded background work that any number of processes may do at once, one chore a module."""
