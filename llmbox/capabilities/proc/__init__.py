"""Programs and language servers, in a bubblewrap jail."""
