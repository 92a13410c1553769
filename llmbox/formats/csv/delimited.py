"""CSV and its relatives. A record that RFC 4180 cannot read is read the way that fits the table."""

import csv
import re
from collections.abc import Iterator

from llmbox.formats.csv.blocks import Blocks
from llmbox.formats.csv.dialect import FIELDS, Dialect, quoting, sniff, split_fields
from llmbox.formats.csv.regular import Regular
from llmbox.formats.grid.grid import Grid
from llmbox.formats.grid.headers import TOTAL, Heading, Numbered, is_number
from llmbox.formats.grid.sending import parts
from llmbox.formats.parts import SAMPLE_SIZE, Run, TableOptions
from llmbox.notes import Tally, Topic
from llmbox.reader.job import Part
from llmbox.sources.content import MAX_RECORD_MB, Content
from llmbox.system.wording import on_line

_MAX_RECORD_LINES = 1_000_000
_MAX_WATCHED_NAMES = 200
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


def rows(content: Content, options: TableOptions) -> Iterator[Part]:
    dialect = sniff(content, content.sample(SAMPLE_SIZE, options.encoding), options)
    if not dialect.is_table or (content.name.lower().endswith(_DOCUMENTS) and dialect.width < 3):
        advice = "Use fs.lines, or fs.data for YAML, TOML and XML. If it is one, pass {delimiter}"
        content.warn("files that are not tables", f"it is not a table, by its looks. {advice}.")
        content.is_quiet = True
    source = Delimited(
        content, content.decode(content.unpacked(), options.encoding), dialect, options
    )
    return parts(content, Grid(content, source, options.header, source.settle))


class _TooLong(csv.Error):
    pass


def unusual_rows(names: list[str], delimiter: str) -> re.Pattern[str]:
    """Finds the line end before a row that may be blank, a comment, a header or a total."""
    mark, words = re.escape(delimiter), "|".join(map(re.escape, names[:_MAX_WATCHED_NAMES]))
    firsts = re.escape("".join({name[0] for name in names} | set('#`\ufeff"gGsStT')))
    starts = rf'[\s"{mark}]*?\n|[#`\ufeff]|"?(?:{words}|{TOTAL})["\s{mark}]'
    return re.compile(rf"\n(?=[\s{mark}{firsts}])(?:{starts})")


class Delimited:
    """Gives each record's first line number and cells; and once told the names, runs of rows."""

    def __init__(
        self, content: Content, text: Iterator[str], dialect: Dialect, options: TableOptions
    ) -> None:
        csv.field_size_limit(MAX_RECORD_MB << 20)
        self._content, self._dialect, self._options = content, dialect, options
        self._text, self._delimiter = Blocks(content, text), dialect.delimiter
        self._width, self._has_strays = dialect.width, dialect.has_strays
        self._regular: Regular | None = None
        self._taken: list[str] = []  # the lines of the record at hand
        self._size, self._line, self._unescapes = 0, 1, False
        self._last: list[str] = []
        self._reader = self._new_reader()
        mark = re.escape(self._delimiter)
        self._loose_cell = re.compile(rf' *"(.*?)" *(?:{mark}|$)|([^{mark}]*)(?:{mark}|$)')
        self._tally = Tally()

    def settle(self, names: list[str]) -> None:
        self._width = len(names)
        is_plain = self._delimiter.isascii() and self._delimiter not in "\0\x1f"
        if is_plain and self._width > 1 and not self._dialect.spaced:
            self._regular = Regular(self._delimiter, self._width)
        self._unusual = unusual_rows(names, self._delimiter)

    def __iter__(self) -> Iterator[Numbered | Heading | Run]:
        text = self._text
        try:
            while text.lines or (block := text.next_block()):
                if not text.lines and (run := self._run(block)):
                    self._line += run.lines
                    self._last = run.last(self._width)
                    yield run
                    continue
                if not text.lines:
                    text.open(block)
                if row := self._row():
                    yield row
        finally:
            self._content.tell(self._tally)

    def _run(self, block: str) -> Run | None:
        quote = self._dialect.quote
        if not self._regular or (quote != '"' and ('"' in block or (quote and quote in block))):
            return None
        is_usual = not self._unusual.search(f"\n{block}") and not (
            self._unescapes and "\\" in block
        )
        return self._regular.run(block.encode()) if is_usual else None

    def _row(self) -> Numbered | Heading | None:
        number, lines = self._line, self._text.lines
        lines[0] = line = lines[0].removeprefix("\ufeff") or "\n"  # where two files were joined
        if (
            line[0] in "#`"
            and self._options.comments is not False
            and number != self._options.header
        ):
            named = FIELDS.match(line) if self._options.header is None else None
            if named or self._is_comment(number, line):
                lines.popleft()
                self._line += 1
                if named:
                    return Heading(number, split_fields(named[1], self._delimiter))
                self._tally.add(_COMMENTS, on_line(number, line))
                return None
        self._last = cells = self._record(number)
        self._line += len(self._taken)
        return number, cells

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
        is_prose = f"{self._delimiter} " in line and not self._dialect.spaced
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
        for cells in readings[:: -1 if self._delimiter == "\t" or spans_rows else 1]:
            if len(cells) == self._width:
                self._text.put_back(taken[1:])
                self._taken, self._has_strays = taken[:1], True
                return cells
        return None

    def _spans_rows(self) -> bool:
        lines = [line for line in self._taken if not line.isspace()]
        return len(lines) > 1 < self._width and all(
            line.count(self._delimiter) + 1 == self._width for line in lines
        )

    def _are_rows(self) -> bool:
        """Whether two stray quotes are likelier than one cell of those lines."""
        if self._dialect.quotes_cells and not self._has_strays:
            return False
        rows = (self._literally(line) for line in self._taken if not line.isspace())
        shapes = {tuple(map(is_number, cells)) for cells in rows}
        return self._delimiter == "\t" or self._has_strays or (len(shapes) == 1 and any(*shapes))

    def _literally(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self._delimiter)

    def _loosely(self, line: str) -> list[str]:
        """A quote ends a cell only where a delimiter follows."""
        text, cells = line.rstrip("\r\n"), []
        for found in self._loose_cell.finditer(text):
            cells.append(found[2] if found[1] is None else found[1].replace('""', '"'))
            if found.end() == len(text) and not found[0].endswith(self._delimiter):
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
        return csv.reader(iter(self._feed, ""), delimiter=self._delimiter, strict=True, **settings)

    def _feed(self) -> str:
        if self._size > MAX_RECORD_MB << 20 or len(self._taken) >= _MAX_RECORD_LINES:
            raise _TooLong(f"does not end within {MAX_RECORD_MB} MB or {_MAX_RECORD_LINES:,} lines")
        if line := self._text.next_line():
            self._taken.append(line)
            self._size += len(line)
        if self._is_unescaping:
            return _ESCAPE.sub(lambda found: '""' if found[0] == '\\"' else found[0], line)
        return line
