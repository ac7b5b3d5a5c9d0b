"""Reading finished clips: their facts, their frames, and whether they are fit to publish."""
