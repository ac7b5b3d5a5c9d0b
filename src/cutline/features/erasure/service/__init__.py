"""Requesting erasures, and completing them."""
