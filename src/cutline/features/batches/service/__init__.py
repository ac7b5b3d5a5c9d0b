"""Batches: a feed in, a video for each listing out."""
