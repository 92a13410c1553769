"""Plain text: its lines, and changes to it."""
