"""Subagents: fresh conversations that a script can hand a task to."""
