"""The schema as it is now; a test holds the migrations to it."""
