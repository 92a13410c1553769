"""Logs: from lines to entries, and from entries to patterns.

entry      One event: a line, with the stack trace or other lines that belong to it.
pattern    What many entries' messages have in common, with <*> for what varies.
cursor     A name for how far some files were read, which is kept between runs.
mark       A cursor's place in one file.

Entries are parsed in the script's own isolate, by `entries/`, `times/` and `patterns/`. The Python
here runs in the reader, and only samples files, counts lines and finds a cursor's place.
"""

from pathlib import Path

TIMES = Path(__file__).with_name("times")  # which gives every script parseTime
