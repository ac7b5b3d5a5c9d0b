"""Taking uploads, and making and delivering their variants."""
