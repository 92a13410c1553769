"""JSON as records: on lines, in an array or under a key."""
