"""The jobs of the `tag` kind: adding an existing clip, and analysing an entry."""
