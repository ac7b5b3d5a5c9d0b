"""Templates as YAML documents: their schema, their reading and the built-in ones. Loads no media library."""
