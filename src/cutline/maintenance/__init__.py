"""Background chores, one a module. Each is bounded, and safe to run in many processes at once."""
