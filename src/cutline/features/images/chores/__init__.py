"""Chores for uploaded images."""
