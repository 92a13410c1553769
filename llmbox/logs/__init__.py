"""Logs: from lines to entries, and from entries to patterns.

entry      One event: a line, with the stack trace or other lines that belong to it.
record     An entry before it is handed out.
envelope   What a runtime or a multiplexer puts around each line that a program writes.
format     A way of writing entries. A dialect is all the formats of one program.
pattern    What many entries' messages have in common, with <*> for what varies.
finding    One thing that sets some entries, the suspects, apart from a baseline.
cursor     A name for how far some files were read, which is kept between runs.
mark       A cursor's place in one file.

The work is done in the script's own isolate: `times/` and `shapes/` parse lines, `entries/` reads
files, and `patterns/` and `comparing/` sum them up. The Python here runs in the reader.
"""

from pathlib import Path

_FOLDER = Path(__file__).parent
TIMES = _FOLDER / "times"  # which gives every script parseTime
LIBRARIES = [_FOLDER / each for each in ("shapes", "entries", "patterns", "comparing")]
