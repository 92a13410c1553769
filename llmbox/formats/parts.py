"""A table on its way to a script, or from one. The kind of a part says what its body is:

names     JSON: the columns, until further notice
lists     JSON: rows, each a list of cells
run       rows whose cells each end with SEPARATOR. The part's value is their width
values    JSON: rows, each a list of values of any type, and exact (see runtime/json.js)
records   JSON: the rows themselves; or `bigints`, if they are to be exact
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from llmbox.errors import CallError
from llmbox.sources.content import Content

T = TypeVar("T")

SAMPLE_SIZE = 1 << 16  # of a file's start, by which its format is known
BATCH_SIZE = 1 << 17
SEPARATOR = b"\x1f"

compact = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class TableOptions(NamedTuple):
    """What a script can say about a table."""

    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None  # "" if cells are never quoted
    comments: bool | None = None
    header: int | None = None  # its line, or 0 if there is none
    sheet: str | None = None
    path: str | None = None  # to the records in a JSON document
    bigint: bool = False


class Run(NamedTuple):
    """Rows of one width. Each cell is followed by SEPARATOR."""

    cells: bytes
    lines: int

    def last(self, width: int) -> list[str]:
        return [each.decode() for each in self.cells.rsplit(SEPARATOR, width + 1)[-width - 1 : -1]]


class Layout(NamedTuple):
    """What is known of a script's rows, which are to be written as a file."""

    ending: str  # of that file's name
    columns: list[str]
    dates: list[str]  # the columns that had a Date
    texts: list[str]  # and those that had a text such as "1.10", which is no mere number
    rows: int
    sheet: str | None
    encoding: str | None


def batches(sized: Iterable[tuple[T, int]]) -> Iterator[list[T]]:
    """Groups that are each worth a message. The rows before a bad one still reach the script."""
    batch, total, failure = [], 0, None
    try:
        for item, size in sized:
            batch.append(item)
            if (total := total + size) >= BATCH_SIZE:
                yield batch
                batch, total = [], 0
    except CallError as error:
        failure = error
    if batch:
        yield batch
    if failure:
        raise failure


def cells_of(content: Content, layout: Layout) -> Iterator[list[Any]]:
    """Of a script's rows, which come as lines of JSON. The header is first."""
    yield from [layout.columns] if layout.columns else []
    rest = b""
    for piece in content.raw():
        lines, _, rest = (rest + piece).rpartition(b"\n")
        for record in json.loads(b"[%b]" % lines.replace(b"\n", b",")):
            yield [*map(record.get, layout.columns)]


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
