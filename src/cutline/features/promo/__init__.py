"""Videos rendered from a listing's photos."""
