"""Runs mixed work while workers, storage and the database are abused, and then checks what is left."""
