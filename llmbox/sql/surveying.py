"""Looks at every cell of a staged column, by asking DuckDB for one cell of each shape."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from llmbox.duck.database import literals
from llmbox.formats.cells.columns import Column
from llmbox.sql.staging import StagedFile, slot_of

Ask = Callable[[str], list[tuple[Any, ...]]]

_FIRST_ROWS, _MOST_SHAPES = 1000, 5000
_SHAPE = "translate(#, '012345678', '999999999') || regexp_matches(#, '^[^0-9]*0')"


class _ShortCut(NamedTuple):
    """Working out a cell's shape is slow, so the usual kinds of cell have a quicker way."""

    example: str  # a pattern that one of the first cells must match
    test: str  # SQL, with # for the cell: whether it is of this kind
    key: str  # and a number that tells apart the shapes of such cells


_SHORT_CUTS = (
    _ShortCut(
        r"\d{4}-\d\d-\d\d([T ].*)?",
        "# like '____-__-__%' and try_cast(# as timestamp) is not null and not suffix(#, 'C')",
        "strlen(#) * 16 + suffix(#, 'Z')::int * 4"
        " + (# like '%+__:__' or # like '%-__:__' or # like '%+__')::int",
    ),
    _ShortCut(
        r"-?\d+\.\d+",
        r"regexp_full_match(#, '-?(0|[1-9]\d*)(\.\d+)?')",
        "strlen(#) * 4096 + strpos(#, '.') * 64 + ascii(#) % 64 * (ascii(#) < 49)::int"
        " + starts_with(#, '-0')::int",
    ),
    _ShortCut(r"-?\d+", "try_cast(# as bigint)::varchar = #", "strlen(#)"),
)
_NO_SHORT_CUT = _ShortCut("", "false", "0")


class Survey:
    """The rows of a table that come from some of its files, and are taken to be written alike."""

    def __init__(
        self,
        table: str,
        files: Sequence[StagedFile],
        slots: Collection[str],
        ask: Ask,
        is_all: bool,
    ) -> None:
        self.files, self._slots, self._ask = files, [*slots], ask
        self.test = f"file in ({literals(each.name for each in files)})"
        self.table = table if is_all else f"(from {table} where {self.test})"
        self.delimiter = files[0].delimiter
        self._columns: dict[str, Column] = {}
        self._first: dict[str, Sequence[str | None]] = {}
        self._checked: set[str] = set()  # the columns of ISO times that were all cast on the way

    def first(self, slot: str) -> tuple[list[str], bool]:
        """The column's first cells, and whether those are all."""
        if not self._first:
            columns = ", ".join(self._slots)
            rows = self._ask(f"select {columns} from {self.table} limit {_FIRST_ROWS}")
            self._first = {x: [row[at] for row in rows] for at, x in enumerate(self._slots)}
        cells = self._first[slot]
        return [each for each in cells if each is not None], len(cells) < _FIRST_ROWS

    def kinds(self, slot: str) -> set[type]:
        """Of the column's values, if the format has typed ones."""
        return {kind for each in self.files for kind in each.kinds.get(slot, ())}

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = column = self._examined(name, slot := slot_of(name))
            column.stored.has_point = float in self.kinds(slot)
            for file in (each for each in self.files if slot in each.stored):
                column.stored.merge(file.stored[slot])
        return self._columns[name]

    def columns(self) -> list[Column]:
        """All that were staged, which may show how the files write numbers and dates."""
        names = {slot_of(name): name for each in self.files for name in each.names.values()}
        return [self.column(names[slot]) for slot in self._slots if slot in names]

    def first_where(self, slot: str, test: str) -> str | None:
        found = self._ask(f"select {slot} from {self.table} where {test} limit 1")
        return found[0][0] if found else None

    def holds(self, test: str) -> bool:
        """Of aggregates."""
        return bool(self._ask(f"select {test} from {self.table}")[0][0])

    def first_misfit(self, column: Column, cast: str) -> str | None:
        """A cell that has a value, which the cast does not read."""
        if (slot := slot_of(column.heading)) in self._checked:
            return None
        blanks = literals(["", *column.missing])
        return self.first_where(slot, f"trim({slot}) not in ({blanks}) and {cast} is null")

    def cells_among(self, slot: str, texts: Collection[str]) -> set[str]:
        cells, are_all = self.first(slot)
        if not are_all and texts:
            test = f"{slot} in ({literals(texts)})"
            rows = self._ask(f"select distinct {slot} from {self.table} where {test}")
            cells = [each for (each,) in rows]
        return {*cells}.intersection(texts)

    def _are_times_like(self, slot: str, cells: list[str], column: Column) -> bool:
        """Whether all are real times in UTC, as long as the first are. That is quick to ask."""
        if not (cells and column.is_iso and column.counts.keys() == {"dates"}):
            return False
        is_like = f"strlen({slot}) = {len(cells[0])} and suffix({slot}, 'Z')"
        is_real = f"try_cast({slot} as timestamp) is not null"
        odd = f"{slot} is not null and not ({is_like} and {is_real})"
        return cells[0].endswith("Z") and self.first_where(slot, odd) is None

    def _examined(self, name: str, slot: str) -> Column:
        is_quoted = self.kinds(slot) == {str}
        cells, are_all = self.first(slot)
        (column := Column(name, is_quoted)).add_all([each.encode() for each in cells])
        if are_all or column.is_text:
            return column
        if self._are_times_like(slot, cells, column):
            self._checked.add(slot)
            return column
        fitting = (x for x in _SHORT_CUTS if any(re.fullmatch(x.example, c) for c in cells[:20]))
        _, test, key = next(fitting, _NO_SHORT_CUT)
        tested = f"select #, coalesce({test}, false) is_usual from @ where # is not null"
        groups = f"is_usual, if(is_usual, {key}, 0), if(is_usual, null, {_SHAPE})"
        question = f"select any_value(#), count(*), is_usual from ({tested}) group by {groups}"
        question = question.replace("#", slot).replace("@", self.table)
        shapes = self._ask(f"{question} limit {_MOST_SHAPES}")
        if len(shapes) == _MOST_SHAPES:
            shapes = [("text", _MOST_SHAPES, False)]
        column = Column(name, is_quoted)
        for cell, count, _ in sorted(shapes):
            column.add(cell, count)
        if all(is_usual for *_, is_usual in shapes) and column.is_iso:
            self._checked.add(slot)
        return column
