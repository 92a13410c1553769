"""A web page: one of its tables as rows, or its readable text and links."""
