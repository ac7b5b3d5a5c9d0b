"""Shop exports and spreadsheets, read into listings and per-row problems. Start at `reading.read_feed`."""
