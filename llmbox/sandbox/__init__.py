"""Runs a script in a fresh, confined process, and serves the calls that it makes."""
