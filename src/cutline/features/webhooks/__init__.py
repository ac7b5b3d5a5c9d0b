"""Signed messages about jobs that have ended."""
