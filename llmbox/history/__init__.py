"""What outlasts a run: its record, its undo journal, and the state that its scripts keep."""
