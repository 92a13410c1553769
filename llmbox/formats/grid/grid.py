"""Rows of cells under their column names, without what is not data."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile
from typing import Any, Protocol, cast, runtime_checkable

from llmbox.errors import CallError
from llmbox.formats.grid import headers, notes
from llmbox.formats.grid.headers import Heading, Numbered, filled, trimmed
from llmbox.formats.grid.totals import Item, Totals
from llmbox.formats.parts import BATCH_SIZE, Cells, Names, Piece, Run, TableOptions, batches
from llmbox.notes import Tally, Topic
from llmbox.sources.content import MAX_RECORD_MB, Content
from llmbox.system.wording import on_line

_SAMPLE_ROWS = 150
_LONG = Topic(
    "rows with more cells than the header",
    "The rest get names such as column_9. A cell may hold the delimiter.",
)
_SHORT = Topic("rows with fewer cells than the header", 'They are kept, with "" for the rest.')
_AGAIN = Topic(
    "lines skipped as a header or title again, as in joined files",
    "{header: 0} gives every line.",
    "remark",
)


Source = Iterable[Numbered | Heading | Run]
CellsOf = Callable[[Content, TableOptions], Source]


@runtime_checkable
class Delimiting(Protocol):
    """A source of cells that has a delimiter, and may give runs once it is told the names."""

    delimiter: str

    def settle(self, names: list[str], titles: list[list[str]]) -> None: ...

    def __iter__(self) -> Iterator[Numbered | Heading | Run]: ...


def pieces(content: Content, options: TableOptions, cells_of: CellsOf) -> Iterator[Piece]:
    """The table in those cells."""
    items: Iterator[Item] = iter(Grid(content, cells_of(content, options), options))
    tally = Tally()
    if not options.raw:
        items = totals_of(content, options, cells_of, tally).without(items)
    try:
        for batch in batches((each, _size(content, each)) for each in items):
            last = batch.pop() if isinstance(batch[-1], Names | Run) else None
            if isinstance(last, Names) and last.only_adds:
                yield last
                last = None
            yield from [Cells([row[1] for row in cast(list[Numbered], batch)])] if batch else []
            if isinstance(last, Names) or (isinstance(last, Run) and last.rows):
                yield last
    finally:
        content.tell(tally)


def totals_of(content: Content, options: TableOptions, cells_of: CellsOf, tally: Tally) -> Totals:
    def reread() -> Iterator[Item]:
        copy, whole = content.again(), options._replace(wanted=None)
        return iter(Grid(copy, cells_of(copy, whole), whole))

    return Totals(reread, tally)


def _size(content: Content, item: Item) -> int:
    """Anything but a row ends a batch."""
    cells = [] if isinstance(item, Run) else item.names if isinstance(item, Names) else item[1]
    size = size_of_row(content, cells)
    return BATCH_SIZE if isinstance(item, Names | Run) else size


def size_of_row(content: Content, cells: list[str]) -> int:
    """Raises if it is over the limit."""
    size = sum(map(len, cells)) + len(cells)
    if size > MAX_RECORD_MB << 20:
        raise content.error("EFBIG", f"it has a row of over {MAX_RECORD_MB} MB")
    return size


class Grid:
    """A sheet's rows end at their last cell, so there a short one means nothing."""

    def __init__(self, content: Content, source: Source, options: TableOptions) -> None:
        self._content, self._header, self._is_raw = content, options.header, options.raw
        self._text = source if isinstance(source, Delimiting) else None
        self._delimiter = self._text.delimiter if self._text else ""
        self._source: Iterator[Any] = iter(source)
        self.header_line = 0
        self._names: list[str] = []  # more are added if a row is longer than the header
        self._headings: list[str] = []
        self._known: set[str] = set()
        self._titles: list[list[str]] = []
        self._width = self._needed = 0  # of runs; and of a row that is not short
        self._tally = Tally()

    def __iter__(self) -> Iterator[Item]:
        try:
            body, sample = self._take_header()
            yield Names(list(self._names), self._delimiter)
            if not self._is_raw:
                width = self._needed or max(map(len, sample), default=0)
                body = notes.without_last_notes(body, width, sample, self._tally)
            for row in body:
                if type(row) is Run:
                    yield row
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
                    yield row
        finally:
            self._content.tell(self._tally)

    def _take_header(self) -> tuple[Iterator[Any], list[list[str]]]:
        """The rows below it, and the first of them again, as a sample."""
        taken: list[Numbered] = []
        sample: list[Numbered] = []
        failure = None
        try:
            for row in dropwhile(lambda row: row[0] < (self._header or 0), self._source):
                taken += [row] if filled(row[1]) or (taken and filled(taken[-1][1])) else []
                sample += [row] if filled(row[1]) else []
                if len(sample) == _SAMPLE_ROWS or type(row) is Heading:
                    break
        except CallError as error:
            failure = error
        rows = [cells for _, cells in sample]
        start = self._find_header(sample) if sample and self._header != 0 else 0
        if (
            self._names
            and rows[start:]
            and not self._is_raw
            and notes.is_units(rows[start], rows[start + 1 :])
        ):
            self._tally.add(notes.UNITS, on_line(sample[start][0], ",".join(rows[start])))
            start += 1
        body = [row for row in taken if not start or row[0] > sample[start - 1][0]]
        return chain(body, _raising(failure), self._source), rows[start:]

    def _find_header(self, sample: list[Numbered]) -> int:
        """Takes the names, and gives the place of the first row of data."""
        rows, is_named = [cells for _, cells in sample], self._header or type(sample[0]) is Heading
        index = 0 if is_named or len(sample) < 2 else headers.header_index(sample)
        self.header_line, self._titles = sample[index][0], rows[:index]
        if not (is_named or self._is_raw) and headers.looks_like_data(
            rows[index], rows[index + 1 :]
        ):
            line = self.header_line
            advice = f"If line {line} is one, pass {{header: {line}}}."
            message = f"it has no header, so its columns are column_1 and so on. {advice}"
            self._content.remark("tables with no header", message)
            return index
        self._name(rows[index])
        if index:
            taken = "was taken as the header, and the text above it as a title"
            advice = "If that is wrong, pass {header: lineNumber}."
            self._content.remark(
                "titles above headers", f"line {self.header_line} {taken}. {advice}"
            )
        return index + 1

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
            yield Names(list(self._names), self._delimiter)

    def _name(self, cells: list[str]) -> None:
        self._headings = [cell.strip() for cell in trimmed(cells)]
        self._known, self._needed, self._width = set(self._headings), len(self._headings), 0
        self._add_names(self._headings)

    def _fit(self, line: int, cells: list[str]) -> Iterator[Names]:
        count = len(trimmed(cells))
        if self._needed and count > self._needed:
            self._tally.add(_LONG, on_line(line, ",".join(cells)))
        elif len(cells) < self._needed and self._text:
            self._tally.add(_SHORT, on_line(line, ",".join(cells)))
        if count > len(self._names):
            self._add_names([""] * (count - len(self._names)))
            yield Names(list(self._names), self._delimiter, only_adds=True)
        if not self._width:
            self._width = self._needed or len(self._names)
            if self._text:
                self._text.settle(self._names[: self._width], self._titles)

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
