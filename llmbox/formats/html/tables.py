"""A page's tables: which one is meant, and its cells as text."""

import re
from collections.abc import Iterator
from itertools import takewhile, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from llmbox.formats.cells.columns import Column
from llmbox.formats.cells.figures import figure
from llmbox.formats.grid import grid
from llmbox.formats.grid.headers import Heading, Numbered
from llmbox.formats.parts import Piece, TableOptions
from llmbox.notes import Tally, Topic
from llmbox.sources.content import Content
from llmbox.system.wording import count, cut, some

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

MAX_CELLS = 10_000_000
_MAX_COLSPAN = 1000  # as in the standard
_SPANNING = Topic(
    "numbers that span rows", "Each is in its first row only, so that sums hold.", "remark"
)
_START = re.compile(
    r"(?is)\s*(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*)*+"
    r"<(?:!doctype\s+html|html|head|body|table|meta|title|style|div|h[1-6]|p)[\s>/]"
)


class _Table(NamedTuple):
    number: int  # from 1, in the order of the page
    names: list[str]  # its id, its caption and the heading above it
    rows: "list[list[LexborNode]]"
    is_layout: bool

    @property
    def size(self) -> int:
        return sum(map(len, self.rows))

    def __str__(self) -> str:
        name = "".join(f" {cut(each, 60)!r}" for each in self.names[:1])
        return f"{self.number}{name} ({count(len(self.rows), 'row')})"


def is_page(sample: str) -> bool:
    return bool(_START.match(sample))


def recognises(sample: str, options: TableOptions) -> bool:
    return not options.delimiter and is_page(sample)


def rows(content: Content, options: TableOptions) -> Iterator[Piece]:
    return grid.pieces(content, options, _cells)


def _cells(content: Content, options: TableOptions) -> Iterator[Numbered | Heading]:
    from llmbox.formats.html.pages import parsed

    page = parsed(content, options.encoding)
    for mark in [] if options.raw else reversed(page.css("sup.reference, sup > a[href^='#']")):
        mark.decompose()  # of a footnote, which would spoil a number
    for old in [] if options.raw else reversed(page.css("td del, td s, td strike")):
        if old.parent and old.parent.text().strip() != old.text().strip():
            old.decompose()  # as an old price is, beside the new one
    for raised in page.css("td sup"):
        if raised.text().strip().isdigit() and raised.prev and raised.prev.text()[-1:].isdigit():
            raised.insert_before("^")  # or 10 and 3 would be 103
    table = _choose(content, [*_tables(page.css("table, h1, h2, h3, h4"))], options.sheet)
    levels = len([*takewhile(_is_headings, table.rows)])
    levels *= options.header is None and levels < len(table.rows) + (levels == 1)
    texts = _spread(content, table.rows, levels)
    if levels:
        yield Heading(levels, _names([next(texts) for _ in range(levels)]))
    yield from enumerate(texts, levels + 1)


def _tables(nodes: "list[LexborNode]") -> Iterator[_Table]:
    from llmbox.formats.html.pages import one_line

    number, heading = 0, ""
    for node in nodes:
        if node.tag != "table":
            heading = one_line(node)
            continue
        parts = sorted(node.iter(), key=lambda x: {"thead": 0, "tfoot": 2}.get(x.tag or "", 1))
        lines = (row for part in parts for row in part.iter() if row.tag == "tr")
        cells = [[x for x in row.iter() if x.tag in ("td", "th")] for row in lines]
        captions = [one_line(each) for each in parts if each.tag == "caption"]
        names = [*filter(None, [*captions, node.id, heading])]
        has_headings = any(each.tag == "th" for row in cells[:3] for each in row)
        is_layout = node.attributes.get("role") == "presentation" or not (
            has_headings or (len(cells) > 1 and len(node.css("table")) == 1)
        )
        yield _Table(number := number + 1, names, [*filter(None, cells)], is_layout)


def _choose(content: Content, tables: list[_Table], wanted: str | None) -> _Table:
    """The first of those that are nearly the largest."""
    if not (tables := [each for each in tables if each.rows]):
        reason = "it is a web page with no table. data() gives its text and links"
        raise content.error("EINVAL", reason)
    if wanted is not None:
        for each in tables:
            if wanted.strip().lower() in (str(each.number), *map(str.lower, each.names)):
                return each
        listed = some([*map(str, tables)], 20)
        raise content.error("ENOENT", f"it has no table {wanted!r}, only {listed}")
    tables = [each for each in tables if not each.is_layout] or tables
    largest = max(each.size for each in tables)
    chosen, *rivals = (each for each in tables if 2 * each.size > largest)
    if others := [str(each) for each in tables if each is not chosen]:
        (content.warn if rivals else content.remark)(
            "pages with other tables",
            f"read only table {chosen}. {{table}} chooses another: {some(others, 10)}.",
        )
    return chosen


def _is_headings(row: "list[LexborNode]") -> bool:
    """The corner above the rows' own headings is often an empty cell."""
    parent = row[0].parent and row[0].parent.parent
    if parent and parent.tag == "thead":
        return True
    return row[-1].tag == "th" and all(x.tag == "th" or not x.text().strip() for x in row)


def _spread(content: Content, rows: "list[list[LexborNode]]", levels: int) -> Iterator[list[str]]:
    """A label counts in each row that it spans, and an amount only in its first, so that sums hold.

    Across columns, only a heading is repeated.
    """
    from llmbox.formats.html.pages import one_line

    above: dict[int, tuple[int, str]] = {}  # by column: the row that a cell reaches, and its text
    headings, tally = dict[int, str](), Tally()
    total = 0
    for at, row in enumerate(rows):
        above = {column: each for column, each in above.items() if each[0] > at}
        texts, column = {column: text for column, (_, text) in above.items()}, 0
        for cell in row:
            while column in texts:
                column += 1
            text, height = one_line(cell), _span(cell, "rowspan") or len(rows)
            is_amount = height > 1 and column and cell.tag == "td"
            is_amount = is_amount and _is_amount(text, headings.get(column, ""))
            if is_amount:
                tally.add(_SPANNING, f"row {at + 1}")
            for step in range(min(_span(cell, "colspan") or 1, _MAX_COLSPAN)):
                texts[column + step] = text if at < levels or not step else ""
                if height > 1:
                    above[column + step] = at + height, "" if is_amount else texts[column + step]
            if total + len(texts) > MAX_CELLS:
                raise content.error("EFBIG", f"its table has over {MAX_CELLS:,} cells")
        headings = texts if at < max(levels, 1) else headings
        total += (width := max(texts) + 1)
        yield [texts.get(each, "") for each in range(width)]
    content.tell(tally)


def _is_amount(text: str, heading: str) -> bool:
    is_name = Column(heading).is_of_serials or re.fullmatch(r"(?:19|20)\d\d|0\d+", text)
    return bool(figure(text)) and not is_name


def _span(cell: "LexborNode", name: str) -> int:
    found = re.match(r"\s*(\d{1,9})", cell.attrs.get(name) or "")
    return int(found[1]) if found else 1


def _names(levels: list[list[str]]) -> list[str]:
    """Each is its headings from the top down. One across the whole table is a title."""
    levels = [each for each in levels[:-1] if len({*each} - {""}) > 1 or "" in each] + levels[-1:]
    columns = zip_longest(*levels, fillvalue="")
    return [" ".join(dict.fromkeys(filter(None, each))) for each in columns]
