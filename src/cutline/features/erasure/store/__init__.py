"""Deleting erased text, and the database's own copies of it."""
