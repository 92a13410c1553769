"""A conversation in the terminal. Each turn is a run that continues the one before."""
