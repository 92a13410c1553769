"""The loop: ask the model, run its script, show it the output, until it answers."""
