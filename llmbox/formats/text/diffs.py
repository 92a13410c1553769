"""A change to a file, in the unified format."""

import difflib
import re
from collections.abc import Iterable
from itertools import takewhile

from llmbox.sources.text import Decoder

_CONTEXT = 3


def unified(old_name: str, new_name: str, before: bytes, after: bytes) -> str | None:
    """None if either side is not text."""
    old, new = _lines(before), _lines(after)
    if old is None or new is None:
        return None
    return _joined(difflib.unified_diff(old, new, old_name, new_name, n=_CONTEXT))


def coarse(old_name: str, new_name: str, before: bytes, after: bytes) -> str:
    """One hunk, from the first difference to the last: for lines too alike to pair off in time."""
    old, new = _lines(before) or [], _lines(after) or []
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    above, below = old[max(0, head - _CONTEXT) : head], old[len(old) - tail :][:_CONTEXT]
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    if not (removed or added):
        return ""
    start, shared = head - len(above) + 1, len(above) + len(below)
    hunk = f"@@ -{start},{shared + len(removed)} +{start},{shared + len(added)} @@\n"
    groups = ((" ", above), ("-", removed), ("+", added), (" ", below))
    marked = (mark + line for mark, lines in groups for line in lines)
    return _joined([f"--- {old_name}\n", f"+++ {new_name}\n", hunk, *marked])


def _alike(old: list[str], new: list[str]) -> int:
    """How many lines they start with in common."""
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _lines(data: bytes) -> list[str] | None:
    text = Decoder().decode(data, final=True)
    return None if "\0" in text else re.findall(r"[^\n]*\n|[^\n]+", text)


def _joined(lines: Iterable[str]) -> str:
    ending = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + ending for line in lines).rstrip("\n")
