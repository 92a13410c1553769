"""A first look at the sources, which goes to the model with the question.

outline   The files of a mount, with large folders summed up.
sample    What is known of one file's start: its first lines, and its tables.
profile   A table's columns, each with its type and its odd values.

`jobs.py` and what it imports run in the reader. The rest runs in the parent.
"""
