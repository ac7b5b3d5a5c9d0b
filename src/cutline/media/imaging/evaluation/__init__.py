"""Judge an image policy on a pinned set of pictures, before it is used."""
