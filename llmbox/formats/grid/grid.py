"""Rows of cells under their column names, without what is not data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile
from typing import Any, NamedTuple

from llmbox.errors import CallError
from llmbox.formats.grid import headers
from llmbox.formats.grid.headers import Heading, Numbered, filled, trimmed
from llmbox.formats.parts import Run
from llmbox.notes import Tally, Topic
from llmbox.sources.content import Content
from llmbox.system.wording import on_line

_SAMPLE_ROWS = 150
_is_total = re.compile(rf"\s*{headers.TOTAL}\s*").fullmatch

_LONG = Topic(
    "rows with more cells than the header",
    "The rest get names such as column_9. A cell may hold the delimiter.",
)
_SHORT = Topic("rows with fewer cells than the header", 'They are kept, with "" for the rest.')
_TOTALS = Topic("rows kept that may be a total", "Leave them out of a sum.")
_AGAIN = Topic(
    "lines skipped as a header or title again, as in joined files",
    "{header: 0} gives every line.",
    "remark",
)


class Names(NamedTuple):
    """The columns, until further notice."""

    names: list[str]
    only_adds: bool = False


class Rows(NamedTuple):
    run: Run
    width: int


class Grid:
    """`header` is the header's line number, 0 if there is none, or None to have it found.

    `settle` is told the names, after which the source may give runs. A sheet has none: its rows end
    at their last cell, so there a short one means nothing.
    """

    def __init__(
        self,
        content: Content,
        source: Iterable[Numbered | Heading | Run],
        header: int | None,
        settle: Callable[[list[str]], None] | None = None,
    ) -> None:
        self._content, self._header, self._settle = content, header, settle
        self._source: Iterator[Any] = iter(source)
        self.header_line = 0
        self._names: list[str] = []  # more are added if a row is longer than the header
        self._headings: list[str] = []
        self._known: set[str] = set()
        self._titles: list[list[str]] = []
        self._width = self._needed = 0  # of runs; and of a row that is not short
        self._tally = Tally()

    def __iter__(self) -> Iterator[list[str] | Names | Rows]:
        body = self._source if self._header == 0 else self._take_header()
        yield Names(list(self._names))
        line, last = 0, [""]
        try:
            for row in body:
                if type(row) is Run:
                    line, last = line + row.lines, row.last(self._width)
                    yield Rows(row, self._width)
                    continue
                line, cells = row
                if not (cells and (first := cells[0].strip() or filled(cells))):
                    continue
                if type(row) is Heading or (first in self._known and self._is_header(line, cells)):
                    yield from self._rename(cells)
                elif self._titles and cells in self._titles:
                    self._tally.add(_AGAIN, on_line(line, cells[0]))
                else:
                    if len(cells) != self._width:
                        yield from self._fit(line, cells)
                    if len(cells[0]) < 14 and _is_total(cells[0]):
                        self._tally.add(_TOTALS, on_line(line, cells[0]))
                    yield (last := cells)
            if not last[0] and _is_total(label := next(filter(None, last), "")):
                self._tally.add(_TOTALS, on_line(line, label))
        finally:
            self._content.tell(self._tally)

    def _take_header(self) -> Iterator[Any]:
        rest = dropwhile(lambda row: row[0] < (self._header or 0), self._source)
        sample: list[Numbered] = []
        failure = None
        try:
            for row in (row for row in rest if filled(row[1])):
                sample.append(row)
                if len(sample) == _SAMPLE_ROWS or type(sample[0]) is Heading:
                    break
        except CallError as error:
            failure = error
        index = 0 if self._header or len(sample) < 2 else headers.header_index(sample)
        if sample:
            self.header_line, cells = sample[index]
            self._titles = [cells for _, cells in sample[:index]]
            self._name(cells)
            self._doubt(index, [cells for _, cells in sample])
        return chain(sample[index + 1 :], _raising(failure), self._source)

    def _doubt(self, index: int, rows: list[list[str]]) -> None:
        taken = f"line {self.header_line} was taken as the header"
        if index:
            advice = "If that is wrong, pass {header: lineNumber}."
            message = f"{taken}, and the text above it as a title. {advice}"
            self._content.remark("titles above headers", message)
        elif not self._header and headers.looks_like_data(rows[0], rows[1:]):
            message = f"{taken}, but looks like data. If there is none, pass {{header: 0}}."
            self._content.warn("headers that look like data", message)

    def _is_header(self, line: int, cells: list[str]) -> bool:
        """That of a file joined on, whose columns may differ."""
        headings = [cell.strip() for cell in trimmed(cells)]
        shared = len(self._known.intersection(headings))
        is_new = shared > 1 and 2 * shared > len(headings) and not headers.has_number(headings)
        if found := len(headings) > 1 and (headings == self._headings or is_new):
            self._tally.add(_AGAIN, on_line(line, ",".join(cells)))
        return found

    def _rename(self, cells: list[str]) -> Iterator[Names]:
        if [cell.strip() for cell in trimmed(cells)] != self._headings:
            before, self._names = set(self._names), []
            self._name(cells)
            if before != set(self._names):
                message = f"the columns change on the way, to {', '.join(self._names)}."
                self._content.warn("tables whose columns change", message)
            yield Names(list(self._names))

    def _name(self, cells: list[str]) -> None:
        self._headings = [cell.strip() for cell in trimmed(cells)]
        self._known, self._needed, self._width = set(self._headings), len(self._headings), 0
        self._add_names(self._headings)

    def _fit(self, line: int, cells: list[str]) -> Iterator[Names]:
        count = len(trimmed(cells))
        if self._needed and count > self._needed:
            self._tally.add(_LONG, on_line(line, ",".join(cells)))
        elif len(cells) < self._needed and self._settle:
            self._tally.add(_SHORT, on_line(line, ",".join(cells)))
        if count > len(self._names):
            self._add_names([""] * (count - len(self._names)))
            yield Names(list(self._names), only_adds=True)
        if not self._width:
            self._width = self._needed or len(self._names)
            if self._settle:
                self._settle(self._names[: self._width])

    def _add_names(self, headings: list[str]) -> None:
        taken, wanted, copies = set(self._names), set(headings), Counter[str]()
        for heading in headings:
            name = base = heading or f"column_{len(self._names) + 1}"
            while name in taken or (name != heading and name in wanted):
                copies[base] += 1
                name = f"{base}_{copies[base] + 1}"
            taken.add(name)
            self._names.append(name)
        if repeated := [each for each in copies if each in wanted]:
            message = f"the heading {repeated[0]!r} is repeated; the next is {repeated[0]}_2."
            self._content.remark("repeated headings", message)


def _raising(failure: CallError | None) -> Iterator[Numbered]:
    if failure:
        raise failure
    yield from ()
