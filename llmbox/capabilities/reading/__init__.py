"""Logs and tables, from a file or from standard input. On its own it can reach neither."""
