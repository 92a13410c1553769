"""How a delimited file is written, judged from its start."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import islice, takewhile
from typing import Any, NamedTuple

from llmbox.formats.grid.headers import has_number
from llmbox.formats.parts import TableOptions

NO_DELIMITER = "\x1f"  # for a table of one column
# Among equals the first wins: a cell is likelier to hold a comma than a tab.
_DELIMITERS = f"{NO_DELIMITER}\t;,|"
_SAMPLE_ROWS = 300
FIELDS = re.compile(r"\ufeff?#fields(?::|\t)\s*(.+?)\s*$", re.IGNORECASE)  # W3C's, and Zeek's
_NOT_A_HEADING = re.compile(r"^\s*(?:[<{\[]|---)|: | = |\S {2,}\S|(?:\S+ ){5}")
_HEADER = re.compile(r'"?[^\W\d][\w .()%/#-]{0,40}"?(?:([,;|\t])"?[^\W\d][\w .()%/#-]{0,40}"?)++')


class Dialect(NamedTuple):
    delimiter: str
    quote: str
    spaced: bool  # a space follows each delimiter
    width: int  # of most rows
    opening: int  # how many lines at the start are comments
    quotes_cells: bool  # there is a cell that is plainly quoted
    has_strays: bool  # there is a quote in a cell that is not
    is_table: bool
    declares: bool  # its fields, so every line with a # is a directive


def sniff(sample: str, options: TableOptions) -> Dialect:
    lines = StringIO(sample, newline="").readlines()
    above = [*takewhile(lambda line: line.startswith(("#", "```")) or line.isspace(), lines)]
    body = [line for line in lines if not line.startswith(("# ", "##", "```"))]
    named = next(filter(None, map(FIELDS.match, above)), None)
    body = [line for line in body if line[0] != "#"] if named else body
    body = (lines[len(above) :] if len(lines) > 2 * len(above) else body) or lines
    body = [line for line in body if not line.startswith("# ")] or body
    quote = _quote(body[0] if body else "") if options.quote is None else options.quote
    delimiter = options.delimiter or (
        _delimiter_of_fields(named[1], body)
        if named
        else max(_DELIMITERS, key=lambda each: _regularity(body, each, quote))
    )
    rows = max(_readings(body, delimiter, quote), key=_most_alike)
    widths = Counter(map(len, rows))
    width, alike = widths.most_common(1)[0] if widths else (1, 0)
    first = next((row for row in rows if len(row) > 1), [])
    spaced = len(first) > 1 and all(cell.startswith(" ") for cell in first[1:])
    edge, text = rf"{re.escape(delimiter)}\r\n", sample
    is_ragged = len(rows) > 2 and 2 * alike <= len(rows) and len(first) != max(widths)
    is_text = width == 1 and bool(rows) and bool(_NOT_A_HEADING.search(rows[0][0]))
    return Dialect(
        delimiter,
        quote,
        spaced,
        width,
        len(above) if named else _opening(above, rows, delimiter, width),
        bool(re.search(rf'"(?<![^{edge}]")[^"\r\n]+"(?![^{edge}])', text)),
        bool(re.search(rf'(?<![^{edge}])[^"{edge}]*[^" {edge}]"(?:[^"{edge}]|\B"\b)', text)),
        bool(named or options.delimiter) or not (is_ragged or is_text),
        bool(named),
    )


def split_fields(names: str, delimiter: str) -> list[str]:
    return names.split(delimiter) if delimiter in names.strip() else names.split()


def _delimiter_of_fields(names: str, body: list[str]) -> str:
    return "\t" if body and "\t" in body[0] else next((e for e in "\t," if e in names), " ")


def _quote(first_line: str) -> str:
    return "'" if re.fullmatch(r"'[^']*'(?:[,;\t|] ?'[^']*')+\s*", first_line) else '"'


def _opening(above: list[str], rows: list[list[str]], delimiter: str, width: int) -> int:
    """The last of them may be the header, and from a full row on they may be data."""
    if len(rows) > 1 and not has_number(rows[0]) and has_number(rows[1]) and rows[0][0][:1] != "#":
        return len(above)
    for index, line in enumerate(above):
        is_last = index == len(above) - 1 and bool(rows) and has_number(rows[0])
        is_row = line.count(delimiter) + 1 == width and line[0] == "#"
        if is_row and ((is_last and width > 1) or line[1:2] not in " #"):
            return index
    return len(above)


def _regularity(lines: list[str], delimiter: str, quote: str) -> tuple[int, int]:
    """How many rows it splits, and how many of those alike. It must split the first, or half."""
    best = 0, 0
    for rows in _readings(lines, delimiter, quote):
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths and (len(rows[0]) > 1 or 2 * widths.total() >= len(rows)):
            best = max(best, (widths.total(), max(widths.values())))
    return best


def _most_alike(rows: list[list[str]]) -> int:
    return max(Counter(map(len, rows)).values(), default=0)


def _readings(lines: list[str], delimiter: str, quote: str) -> Iterator[list[list[str]]]:
    """By RFC 4180; and if that fails or joins lines, a line at a time, in case a quote is astray.

    Strictly, so that a wrong delimiter does not split a row with quoted cells.
    """

    def read(some: list[str]) -> list[list[str]]:
        rows: list[list[str]] = []
        reader = csv.reader(some, delimiter=delimiter, strict=True, **quoting(quote))
        try:
            rows.extend(filter(None, reader))
        except csv.Error:
            rows.append([""])
        return rows

    yield (whole := read(lines := list(islice(lines, _SAMPLE_ROWS))))
    if whole[-1:] == [[""]] or (len(whole) < 3 and len(lines) > len(whole)):
        yield [row for line in lines for row in read([line]) if row != [""]]


def quoting(quote: str) -> dict[str, Any]:
    return {"quotechar": quote} if quote else {"quoting": csv.QUOTE_NONE}


def looks_like_table(text: str) -> bool:
    """For a file whose name does not say: a line of headings, over lines with as many cells."""
    first, *rest = text.lstrip().splitlines()[:5] or [""]
    found = _HEADER.fullmatch(first)
    return bool(found and rest and all(x.count(found[1]) >= first.count(found[1]) for x in rest))
