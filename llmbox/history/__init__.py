"""Past runs, in SQLite."""
