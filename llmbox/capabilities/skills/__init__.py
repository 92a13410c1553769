"""Instructions that the model loads when it needs them. A skill grants nothing."""
