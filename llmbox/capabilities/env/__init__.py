"""Named environment variables."""
