"""Notices cells that would spoil a sum: those of a numeric column that Number() cannot read."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest

from llmbox.formats.grid.headers import is_number
from llmbox.formats.parts import SEPARATOR, Run
from llmbox.sources.content import Content
from llmbox.system.wording import quoted

_TRIAL = 200  # cells, after which a column that is not numeric is left alone
_MAX_EXAMPLES, _MAX_COLUMNS = 3, 4
# With a currency, a unit, brackets, separators or other digits than ASCII's.
_is_dressed = re.compile(
    r"\s*[-+(−]?\s*(?:[$€£¥₹]|[A-Z]{3} )?\s*-?"  # noqa: RUF001
    r"(?:\d{1,3}(?:[,.' \xa0\u202f]\d{3}){1,3}|\d+)(?:[.,]\d+)?"
    r"\s?(?:[%$€£¥₹)-]|°?[A-Za-zµ]{1,5}(?:/[a-z]+)?)?\s*"
).fullmatch


class _Column:
    def __init__(self) -> None:
        self.numbers = self.dressed = self.others = self.first_odd = 0
        self.examples: dict[str, None] = {}

    @property
    def is_numeric(self) -> bool:
        return self.numbers + self.dressed >= self.others and self.numbers + self.dressed > 0

    @property
    def is_watched(self) -> bool:
        return self.is_numeric or self.others < _TRIAL

    def add(self, cells: Sequence[str], first_row: int) -> None:
        for row, cell in enumerate(cells, first_row):
            if is_number(cell):
                self.numbers += 1
            elif cell.strip():
                is_dressed = len(cell) < 30 and bool(_is_dressed(cell))
                self.dressed, self.others = (
                    self.dressed + is_dressed,
                    self.others + (not is_dressed),
                )
                self.first_odd = self.first_odd or row
                if len(self.examples) < _MAX_EXAMPLES:
                    self.examples[quoted(cell)] = None
                if not self.is_watched:
                    return

    def add_quickly(self, cells: list[bytes]) -> bool:
        """If they are all numbers, or empty."""
        whole = b"".join(cells)
        if not (whole.isdigit() or not whole or _are_numbers(cells, whole)):
            return False
        self.numbers += len(cells) - cells.count(b"")
        return True


class Columns:
    def __init__(self, content: Content) -> None:
        self._content = content
        self._all: dict[str, _Column] = {}
        self._current: list[_Column] = []
        self._row = 1

    def rename(self, names: list[str]) -> None:
        self._current = [self._all.setdefault(name, _Column()) for name in names]

    def add_rows(self, rows: list[list[str]]) -> None:
        for column, cells in zip(self._current, zip_longest(*rows, fillvalue=""), strict=False):
            if column.is_watched:
                encoded = "\x1f".join(cells).encode().split(SEPARATOR)
                if len(encoded) != len(cells) or not column.add_quickly(encoded):
                    column.add(cells, self._row)
        self._row += len(rows)

    def add_run(self, run: Run, width: int) -> None:
        watched = [each for each in enumerate(self._current[:width]) if each[1].is_watched]
        cells = run.cells.split(SEPARATOR) if watched else []
        for index, column in watched:
            if not column.add_quickly(own := cells[index:-1:width]):
                column.add([each.decode() for each in own], self._row)
        self._row += len(cells) // width

    def say(self) -> None:
        odd = [
            (name, each) for name, each in self._all.items() if each.is_numeric and each.examples
        ]
        described = [
            f"{each.dressed + each.others:,} in {quoted(name)}, from row {each.first_odd:,}"
            f" ({', '.join(each.examples)})"
            for name, each in odd[:_MAX_COLUMNS]
        ]
        more = f"; and {len(odd) - _MAX_COLUMNS} more columns" * (len(odd) > _MAX_COLUMNS)
        if odd:
            self._content.warn(
                "numeric columns with other cells",
                f"some cells are not plain numbers: {'; '.join(described)}{more}."
                " Number() gives NaN for those, and in SQL the column is text: clean them, or use"
                " try_cast.",
            )


def _are_numbers(cells: list[bytes], whole: bytes) -> bool:
    if whole.translate(None, b"0123456789.-+eE"):
        return False
    with suppress(ValueError):
        sum(map(float, filter(None, cells)))
        return True
    return False
