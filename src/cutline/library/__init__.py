"""What the library holds and how it is searched, with no I/O."""
