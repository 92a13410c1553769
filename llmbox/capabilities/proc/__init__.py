"""Programs, in a bubblewrap jail."""
