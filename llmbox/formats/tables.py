"""The table of formats."""

from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

from llmbox.errors import CallError
from llmbox.formats.parts import SAMPLE_SIZE, Layout, Piece, TableOptions
from llmbox.reader.job import JobInput
from llmbox.reader.report import BINARY
from llmbox.sources.content import Content, is_binary
from llmbox.sources.file_kinds import SQLITE
from llmbox.sources.inputs import Inputs
from llmbox.sources.text import WIDE_MARKS


class Format(NamedTuple):
    """Its modules are imported when a file first needs them."""

    name: str
    reader: str  # has `rows(content, options)`; and `recognises(sample, options)` if it is text
    starts: tuple[bytes, ...] = ()  # how such a file begins, if it is not text
    has_tables: bool = False  # so that a path can go on into it
    endings: tuple[str, ...] = ()  # by which fs.writeRows chooses it
    writer: str | None = None  # has `write(rows, layout, old, given)`. None if rows are it already


# The first that recognises a file reads it.
FORMATS = (
    Format("SQLite", "formats.sqlite.databases", (SQLITE,), has_tables=True),
    # With the start of its first page, since a heading could be PAR1.
    Format(
        "Parquet", "formats.parquet.reading", (b"PAR1\x15",), False, ("parquet",), "sql.exporting"
    ),
    Format(
        "xlsx",
        "formats.xlsx.workbooks",
        (b"PK\3\4", b"\xd0\xcf\x11\xe0"),
        True,
        ("xlsx",),
        "formats.xlsx.writing",
    ),
    Format("JSON", "formats.json.records", endings=("ndjson", "jsonl")),
    Format("HTML", "formats.html.tables"),
    Format("CSV", "formats.csv.delimited", endings=("csv", "tsv"), writer="formats.csv.writing"),
)


def format_of(content: Content, options: TableOptions) -> Format:
    if found := _by_its_start(content):
        return found
    sample = content.sample(SAMPLE_SIZE, options.encoding)
    if "\0" in sample.lstrip("\0").partition("\n")[0][:8192] or is_binary(sample.encode()):
        others = ", ".join(each.name for each in FORMATS if each.starts)
        reason = f"it is not text or one of {others}. Save it as CSV, or pass {{encoding}}"
        raise content.error("EINVAL", reason)
    texts = (each for each in FORMATS if not each.starts)
    return next(x for x in texts if import_module(f"llmbox.{x.reader}").recognises(sample, options))


def rows(content: Content, options: TableOptions) -> Iterator[Piece]:
    module = import_module(f"llmbox.{format_of(content, options).reader}")
    yield from module.rows(content, options._replace(sheet=content.inner or options.sheet))


def tables_in(inputs: Inputs) -> Iterator[Content]:
    """A path may go on into a database or a workbook, which leaves that part in `inner`."""
    for content in inputs.contents():
        if content.inner and _has_tables(content):
            yield from filter(inputs.is_new, [content])
            continue
        for each in inputs.opened_out([content], takes_tables=True):
            if each.found == "member" and not _may_be_table(each):
                each.report.skipped.add(BINARY, each.name)
            else:
                yield each


def format_for(path: str) -> Format:
    """To write a file of that name in."""
    ending = path.rpartition(".")[2].lower() if "." in path else ""
    if found := next((each for each in FORMATS if ending in each.endings), None):
        return found
    known = ", ".join(sorted(f".{ending}" for each in FORMATS for ending in each.endings))
    message = f"EINVAL: '{path}': the format goes by the name's ending: {known}"
    raise CallError("EINVAL", message, path=path)


def write(rows: Content, layout: Layout, old: Content | None, given: JobInput) -> Iterator[bytes]:
    yield from import_module(f"llmbox.{format_for(rows.name).writer}").write(
        rows, layout, old, given
    )


def _by_its_start(content: Content) -> Format | None:
    head = content.head(len(SQLITE))
    return next((each for each in FORMATS if head.startswith(each.starts)), None)


def _may_be_table(content: Content) -> bool:
    head = content.head(SAMPLE_SIZE)
    return bool(_by_its_start(content)) or head.startswith(WIDE_MARKS) or not is_binary(head)


def _has_tables(content: Content) -> bool:
    """Whether a path that goes on into it names a table or a sheet, and not a member."""
    if content.head(2).startswith(b"PK"):
        from llmbox.sources import archives

        return archives.index_of(content) is None
    return bool((found := _by_its_start(content)) and found.has_tables)
