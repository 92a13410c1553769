"""Merged cells. A sheet saves the value in the first, and lists the ranges after its last row."""

import re
from typing import IO

from openpyxl.utils import get_column_letter, range_boundaries

from llmbox.notes import Tally, Topic

_STEP = 1 << 20
_RANGE = re.compile(rb"""mergeCell\s[^<>]*?ref=["']([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)["']""")
_NUMBER = re.compile(r"\s*[-+$€£]?(0|[1-9][\d,]*)(\.\d+)?%?\s*")  # saved as text; 007 is a label
_LABELS = Topic(
    "labels merged over several rows", "Each of those rows was given the label.", "remark"
)
_NUMBERS = Topic(
    "numbers merged over several rows",
    'Each is in its first row only, so that sums hold, and the rest have "".',
    "remark",
    is_urgent=True,
)


class Merges:
    def __init__(self, source: IO[bytes], tally: Tally) -> None:
        self._tally = tally
        self._waiting: list[tuple[int, int, int, int]] = []  # top, left, bottom, right
        self._open: list[tuple[int, int, int, int, str, bool]] = []  # and the value, if a number
        self._noted: dict[int, int] = {}  # by column, the top of the last range that was counted
        held = b""
        while piece := source.read(_STEP):
            whole, _, held = (held[-_STEP:] + piece).rpartition(b"<")
            for found in _RANGE.finditer(whole):
                left, top, right, bottom = (n or 0 for n in range_boundaries(found[1].decode()))
                self._waiting.append((top, left, bottom, right))
        self._waiting.sort(reverse=True)

    def fill(self, row: int, cells: list[str], numbers: set[int]) -> None:
        """For rows with something of their own: a record that is two rows tall is still one."""
        while self._waiting and self._waiting[-1][0] <= row:
            top, left, bottom, right = self._waiting.pop()
            if top == row and left <= len(cells) and (text := cells[left - 1]):
                is_number = left in numbers or bool(_NUMBER.fullmatch(text))
                self._open.append((top, left, bottom, right, text, is_number))
        if not self._open:
            return
        self._open = [each for each in self._open if each[2] >= row]
        for top, left, bottom, right, text, is_number in self._open:
            cells += [""] * (right - len(cells))
            if row > top and not cells[left - 1]:
                cells[left - 1] = "" if is_number else text
                if self._noted.get(left) != top:
                    self._noted[left] = top
                    place = f"{get_column_letter(left)}{top}:{get_column_letter(right)}{bottom}"
                    self._tally.add(_NUMBERS if is_number else _LABELS, place)
