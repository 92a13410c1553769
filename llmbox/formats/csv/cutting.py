"""The quick way through CSV: whole runs of plain rows, which Python never looks into.

A plain row is one of RFC 4180, as wide as the header, that could be nothing but data. delimited.py
gives the same cells for the same text, and reads every other row.
"""

import json
from pathlib import Path

from llmbox.formats.grid import totals
from llmbox.formats.isolate import loaded, one_at_a_time
from llmbox.formats.parts import Run

ROOM = 2 << 20  # as in cutting.js, with the places and the words below
_INPUT, _OUTPUT = 64, 128 + ROOM
_SIZE, _FROM, _UNTIL, _IS_NEW, _MADE, _ROWS, _LINES = range(7)

_loaded: bytes | None = None  # the block that the isolate has


class Cutter:
    """`headings` are the first cells of rows that may be a header or a title."""

    def __init__(
        self, delimiter: str, width: int, headings: list[str], columns: list[int] | None
    ) -> None:
        self._width, self._columns = width, columns
        labels = {*totals.WORDS}  # cutting.js ignores the case of ASCII letters only
        labels |= {x for each in labels if not each.isascii() for x in (each.title(), each.upper())}
        settings = {
            "delimiter": ord(delimiter),
            "width": width,
            "columns": columns,
            "headings": [list(each.encode()) for each in headings if each],
            "labels": [list(each.encode()) for each in sorted(labels)],
            "longestLabel": 3 * totals.LONGEST_LABEL,
        }
        with one_at_a_time:
            self._isolate, self._memory = loaded(Path(__file__).with_suffix(".js"))
            self._function = self._isolate.evaluate(f"cutting.cutter({json.dumps(settings)})")
        self._words = self._memory[:_INPUT].cast("i")

    def cut(self, block: bytes, start: int, until: int) -> tuple[Run, int, int]:
        """The plain rows that begin between those places, their end, and their count of lines."""
        global _loaded
        words = self._words
        with one_at_a_time:
            words[_SIZE], words[_FROM], words[_UNTIL] = len(block), start, until
            words[_IS_NEW] = block is not _loaded
            if block is not _loaded:
                self._memory[_INPUT : _INPUT + len(block)] = _loaded = block
            self._isolate.call_until_false(self._function)
            cells = bytes(self._memory[_OUTPUT : _OUTPUT + words[_MADE]])
            return Run(cells, words[_ROWS], self._width, self._columns), words[_FROM], words[_LINES]
