"""Uploads, their variants, and the cache of assets."""
