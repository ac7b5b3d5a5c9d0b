"""Finding sources, and every HTTP request that Cutline sends."""
