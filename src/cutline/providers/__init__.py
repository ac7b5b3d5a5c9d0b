"""Remote video providers: their settings, wire protocols and deadline policies."""
