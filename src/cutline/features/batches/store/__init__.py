"""Batches, their listings and their spending."""
