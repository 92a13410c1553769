"""The Node and web names that models reach for first, over whatever else was granted."""
