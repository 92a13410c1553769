"""output(rows): data as the answer, which goes to the person and not through the model."""
