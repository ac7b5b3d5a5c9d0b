"""A video for each listing of a feed."""
