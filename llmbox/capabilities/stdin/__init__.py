"""Data that was piped in."""
