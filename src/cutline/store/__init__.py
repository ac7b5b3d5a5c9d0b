"""Records in SQLite or PostgreSQL. All SQL lives here."""
