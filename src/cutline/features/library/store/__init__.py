"""The library, its analyses and its search index."""
