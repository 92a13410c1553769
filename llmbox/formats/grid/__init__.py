"""From cells as a person laid them out to a table. CSV and xlsx share it."""
