"""Child processes for heavy work: stoppable, killable, and dead when their parent is."""
