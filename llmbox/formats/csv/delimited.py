"""CSV and its relatives. A record that RFC 4180 cannot read is read the way that fits the table."""

import csv
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from llmbox.formats.csv.blocks import Blocks
from llmbox.formats.csv.dialect import FIELDS, Dialect, quoting, sniff, split_fields
from llmbox.formats.grid import grid
from llmbox.formats.grid.headers import Heading, Numbered, is_number
from llmbox.formats.parts import SAMPLE_SIZE, Piece, Run, TableOptions
from llmbox.notes import Tally, Topic
from llmbox.sources.content import MAX_RECORD_MB, Content
from llmbox.system.wording import on_line

if TYPE_CHECKING:
    from llmbox.formats.csv.cutting import Cutter

_MAX_RECORD_LINES = 1_000_000
CUT_FROM = 1 << 16  # bytes. Starting the cutter takes as long as reading so many without it
_LEFT_AT_THE_END, _PAUSE, _WORTH_CUTTING = 2048, 2048, 8  # in bytes, bytes and rows
_SHORT_LINE = 1 << 16
_DOCUMENTS = (".yaml", ".yml", ".toml", ".xml", ".ini", ".conf", ".html", ".md")
_ESCAPE = re.compile(r'\\\\|\\"')

_UNQUOTED = 'If no cell is quoted, pass {quote: ""}.'
_COMMENTS = Topic("skipped comment lines", "To keep them, pass {comments: false}.", "remark")
_MENDED = Topic(
    "rows with quotes that are not RFC 4180's, read to fit the header",
    f"""To refuse them, pass {{quote: '"'}}. {_UNQUOTED}""",
    "remark",
)
_JOINED = Topic("rows with a quoted cell that spans lines which look like rows", _UNQUOTED)


def recognises(sample: str, options: TableOptions) -> bool:
    return True  # any text that is nothing else


def rows(content: Content, options: TableOptions) -> Iterator[Piece]:
    return grid.pieces(content, options, cells_of)


def cells_of(content: Content, options: TableOptions) -> "Delimited":
    dialect = sniff(content.sample(SAMPLE_SIZE, options.encoding), options)
    if not dialect.is_table or (content.name.lower().endswith(_DOCUMENTS) and dialect.width < 3):
        advice = "Use fs.lines, or fs.data for YAML, TOML and XML. If it is one, pass {delimiter}"
        content.warn("files that are not tables", f"it is not a table, by its looks. {advice}.")
        content.is_quiet = True
    return Delimited(content, content.utf8(content.unpacked(), options.encoding), dialect, options)


class _TooLong(csv.Error):
    pass


class Delimited:
    """Gives each record's first line number and cells; and once told the names, runs of rows."""

    def __init__(
        self, content: Content, text: Iterator[bytes], dialect: Dialect, options: TableOptions
    ) -> None:
        csv.field_size_limit(MAX_RECORD_MB << 20)
        self._content, self._dialect, self._options = content, dialect, options
        self._text, self.delimiter = Blocks(content, text), dialect.delimiter
        self._width, self._has_strays = dialect.width, dialect.has_strays
        self._names: list[str] = []
        self._headings: list[str] = []
        self._cutter: Cutter | None = None
        self._not_before = CUT_FROM  # the place from which the cutter may be tried
        self._taken: list[str] = []  # the lines of the record at hand
        self._size, self._line, self._unescapes = 0, 1, False
        self._last: list[str] = []
        self._reader = self._new_reader()
        mark = re.escape(self.delimiter)
        self._loose_cell = re.compile(rf' *"(.*?)" *(?:{mark}|$)|([^{mark}]*)(?:{mark}|$)')
        self._tally = Tally()
        self.on_comment: Callable[[int, str], object] = lambda number, line: None

    def settle(self, names: list[str], titles: list[list[str]]) -> None:
        self._width, self._names, self._cutter = len(names), names, None
        self._headings = [*names, *(each[0] for each in titles)]

    def __iter__(self) -> Iterator[Numbered | Heading | Run]:
        try:
            while self._text.has_more():
                if self._text.done >= self._not_before:
                    yield from self._run()
                if row := self._row():
                    yield row
        finally:
            self._content.tell(self._tally)

    def _run(self) -> Iterator[Run]:
        """The end of a block is left to `_row`, since it may be the end of the table."""
        text, quote = self._text, self._dialect.quote
        until = len(text.block) - _LEFT_AT_THE_END
        if text.lines or text.at >= until or not self._names or self._options.raw:
            return
        from llmbox.formats.csv import cutting

        has_other_quotes = quote != '"' and any(x.encode() in text.block for x in f'"{quote}')
        if has_other_quotes or len(text.block) > cutting.ROOM or not self.delimiter.isascii():
            self._not_before = text.done - text.at + len(text.block)
            return
        if not self._cutter:
            yield Run(b"", 0, self._width)  # which ends a batch: `wanted` goes by the rows so far
            columns = self._options.wanted(self._names) if self._options.wanted else None
            self._cutter = cutting.Cutter(self.delimiter, self._width, self._headings, columns)
        run, text.at, lines = self._cutter.cut(text.block, text.at, until)
        self._line += lines
        if run.rows < _WORTH_CUTTING:
            self._not_before = text.done + _PAUSE
        if run.rows:
            yield run

    def _row(self) -> Numbered | Heading | None:
        number = self._line
        if not (line := self._text.next_line()):
            return None
        line = line.removeprefix("\ufeff") or "\n"  # where two files were joined
        if (
            line[0] in "#`"
            and self._options.comments is not False
            and number != self._options.header
        ):
            named = FIELDS.match(line) if self._options.header is None else None
            if named or self._is_comment(number, line):
                self._line += 1
                if named:
                    return Heading(number, split_fields(named[1], self.delimiter))
                self._tally.add(_COMMENTS, on_line(number, line))
                self.on_comment(number, line)
                return None
        if '"' in line or self._dialect.quote == "'" or len(line) > _SHORT_LINE:
            self._text.put_back([line])
            cells = self._record(number)
        else:
            cells, self._taken = self._literally(line), [line]
        self._line += len(self._taken)
        self._last = cells if self._options.raw else self._unpadded(cells)
        return number, self._last

    def _unpadded(self, cells: list[str]) -> list[str]:
        """A quoted cell keeps its spaces."""
        stripped, quote = [each.strip(" \t") for each in cells], self._dialect.quote
        if stripped == cells or not quote or quote not in (text := "".join(self._taken)):
            return stripped
        mark = re.escape(self.delimiter)
        written = re.findall(
            rf"(?:^|{mark}) *(?:({quote})(?:[^{quote}]|{quote}{quote})*+{quote})?[^{mark}]*", text
        )
        if len(written) != len(cells):
            return cells
        for at, (cell, is_quoted) in enumerate(zip(cells, written, strict=True)):
            if is_quoted and re.fullmatch(f" +{quote}.*{quote} *", cell):  # which csv took as text
                stripped[at] = stripped[at][1:-1].replace(2 * quote, quote)
            elif is_quoted:
                stripped[at] = cell
        return stripped

    def _is_comment(self, number: int, line: str) -> bool:
        """A full row stays data, unless it reads as prose, or has words where numbers belong."""
        if number <= self._dialect.opening or line.startswith("```"):
            return True
        if line[0] == "#" and self._dialect.declares:
            return True
        if line[0] != "#" or (number == self._dialect.opening + 1 and not self._last):
            return False
        cells = self._loosely(line)
        if len(cells) != self._width:
            return '"' not in line or line.count('"') % 2 == 0
        is_prose = f"{self.delimiter} " in line and not self._dialect.spaced
        pairs = zip(self._last[1:], cells[1:], strict=False)
        misfits = any(is_number(above) and cell and not is_number(cell) for above, cell in pairs)
        return line[1:2] in " #" and (is_prose or misfits or self._width == 1)

    def _record(self, number: int) -> list[str]:
        is_escaped = self._unescapes and '\\"' in self._text.lines[0]
        cells, failure = self._read(unescape=is_escaped)
        first = self._taken[0]
        if self._options.quote is None and '"' in first:
            is_doubtful = len(self._taken) > 1 and (self._spans_rows() or '\\"' in first)
            if (failure or is_doubtful or len(cells) > self._width) and (
                mended := self._mend(number, failure)
            ):
                self._tally.add(_MENDED, on_line(number, first))
                return mended
        if failure:
            what = (
                str(failure)
                if isinstance(failure, _TooLong)
                else f"has a quote that is not closed or not doubled ({failure})"
            )
            advice = 'Mend it, pass {quote: ""} if no cell is quoted, or read it by lines'
            code = "EFBIG" if isinstance(failure, _TooLong) else "EBADMSG"
            raise self._content.error(
                code, f"the record on line {number} {what}. {advice}", line=number
            )
        return cells

    def _mend(self, number: int, failure: csv.Error | None) -> list[str] | None:
        """Another reading, if one fits. Otherwise the lines stay taken as they were."""
        taken, spans_rows = self._taken, not failure and self._spans_rows()
        if any('\\"' in line for line in taken[:100]) and not self._unescapes:
            self._text.put_back(taken)
            cells, failed = self._read(unescape=True)
            if not failed and len(cells) == self._width:
                self._unescapes = True
                return cells
            self._text.put_back(self._taken)
            self._taken = [self._text.next_line() for _ in taken]
        if len(taken) > 1 and not failure and not (spans_rows and self._are_rows()):
            if spans_rows:
                self._tally.add(_JOINED, on_line(number, taken[0]))
            return None
        readings = [self._loosely(taken[0]), self._literally(taken[0])]
        for cells in readings[:: -1 if self.delimiter == "\t" or spans_rows else 1]:
            if len(cells) == self._width:
                self._text.put_back(taken[1:])
                self._taken, self._has_strays = taken[:1], True
                return cells
        return None

    def _spans_rows(self) -> bool:
        lines = [line for line in self._taken if not line.isspace()]
        return len(lines) > 1 < self._width and all(
            line.count(self.delimiter) + 1 == self._width for line in lines
        )

    def _are_rows(self) -> bool:
        """Whether two stray quotes are likelier than one cell of those lines."""
        if self._dialect.quotes_cells and not self._has_strays:
            return False
        rows = (self._literally(line) for line in self._taken if not line.isspace())
        shapes = {tuple(map(is_number, cells)) for cells in rows}
        return self.delimiter == "\t" or self._has_strays or (len(shapes) == 1 and any(*shapes))

    def _literally(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self.delimiter)

    def _loosely(self, line: str) -> list[str]:
        """A quote ends a cell only where a delimiter follows."""
        text, cells = line.rstrip("\r\n"), []
        for found in self._loose_cell.finditer(text):
            cells.append(found[2] if found[1] is None else found[1].replace('""', '"'))
            if found.end() == len(text) and not found[0].endswith(self.delimiter):
                break
        return cells

    def _read(self, unescape: bool) -> tuple[list[str], csv.Error | None]:
        self._taken, self._size, self._is_unescaping = [], 0, unescape
        try:
            return next(self._reader), None
        except csv.Error as error:
            self._reader = self._new_reader()
            return [], error

    def _new_reader(self) -> Iterator[list[str]]:
        settings = {"skipinitialspace": self._dialect.spaced, **quoting(self._dialect.quote)}
        return csv.reader(iter(self._feed, ""), delimiter=self.delimiter, strict=True, **settings)

    def _feed(self) -> str:
        if self._size > MAX_RECORD_MB << 20 or len(self._taken) >= _MAX_RECORD_LINES:
            raise _TooLong(f"does not end within {MAX_RECORD_MB} MB or {_MAX_RECORD_LINES:,} lines")
        if line := self._text.next_line():
            self._taken.append(line)
            self._size += len(line)
        if self._is_unescaping:
            return _ESCAPE.sub(lambda found: '""' if found[0] == '\\"' else found[0], line)
        return line
