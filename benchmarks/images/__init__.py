"""The image pipeline beside fixed encoder settings, an exhaustive search and the reference metric."""
