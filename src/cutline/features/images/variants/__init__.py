"""Choosing, making and signing the variants of an upload."""
