"""The forms in which a table's rows leave a format, and in which a script's rows reach one."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeVar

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
    raw: bool = False  # no row is left out, and no cell mended
    decimal: str | None = None
    dates: Literal["dmy", "mdy"] | None = None
    # For SQL: given the names, the places of the columns that a run should have.
    wanted: Callable[[list[str]], list[int]] | None = None


class Names(NamedTuple):
    """The columns, until further notice."""

    names: list[str]
    delimiter: str | None = None  # if cells are text that someone typed. For a sheet, ""
    only_adds: bool = False  # to those before, so the rows just above have these too


class Cells(NamedTuple):
    """Rows of text. One may be shorter than the names."""

    rows: list[list[str]]


class Run(NamedTuple):
    """Many plain rows of text at once. Each cell is followed by SEPARATOR.

    With `columns`, it is for SQL, and has only those, each as a size and a page of Parquet.
    """

    cells: bytes
    rows: int
    width: int
    columns: list[int] | None = None


class Values(NamedTuple):
    """Rows of typed values, as a JSON array of arrays."""

    json: bytes


class Records(NamedTuple):
    """Rows that name their own columns, as a JSON array."""

    json: bytes


class JsonLines(NamedTuple):
    """What should be one object on each line, though nothing has checked that yet."""

    lines: bytes
    carefully: Callable[[], Iterator[Records]]  # reads them, if they prove not to be


Piece = Names | Cells | Run | Values | Records | JsonLines


class Layout(NamedTuple):
    """What is known of a script's rows, which are to be written as a file."""

    ending: str  # of that file's name
    columns: list[str]
    dates: list[str]  # the columns that had a Date
    texts: list[str]  # and those that had a text such as "1.10", which is no mere number
    rows: int
    sheet: str | None
    encoding: str | None
    is_rewrite: bool = True  # and not a new answer, which keeps none of the old file's text


class PageFacts(NamedTuple):
    """What a document says about being one page of several."""

    records: int = 0  # that it holds
    total: int | None = None  # of those in all the pages
    sign: str = ""  # its key that says that more follows, with the value
    cursor: str = ""  # that value, if it is text
    may_be_amount: bool = False  # of its total, since nothing else in it speaks of pages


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
