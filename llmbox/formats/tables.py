"""A table in any format, as parts for rows.js. A part's value says what its body is:

names     JSON: the columns, until further notice
lists     JSON: rows, each a list of cells
values    JSON: the same, of any type, and exact (see reading/records.js)
records   JSON: the rows themselves; or `bigints`, if they are to be exact
a number  a `regular.Run` of that width
"""

import json
from collections.abc import Iterator
from typing import Any, cast

from llmbox.formats import records
from llmbox.formats.batches import BATCH_SIZE, batches
from llmbox.formats.columns import Columns
from llmbox.formats.content import MAX_RECORD_MB, Content, Part, is_binary, peek
from llmbox.formats.delimited import Delimited
from llmbox.formats.dialect import sniff
from llmbox.formats.grid import Grid, Names, Rows
from llmbox.formats.options import TableOptions
from llmbox.formats.signatures import PARQUET, SQLITE, WORKBOOKS
from llmbox.formats.text import WIDE_MARKS

SAMPLE_SIZE = 1 << 16
_DOCUMENTS = (".yaml", ".yml", ".toml", ".xml", ".ini", ".conf", ".html", ".md")
compact = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def rows(content: Content, options: TableOptions) -> Iterator[Part]:
    head, wanted = content.head(SAMPLE_SIZE), content.inner or options.sheet
    if head.startswith(SQLITE):
        from llmbox.formats import databases

        return databases.rows(content, wanted)
    if head.startswith(PARQUET):
        from llmbox.formats.duck import parquet

        return parquet.rows(content)
    if head.startswith(WORKBOOKS):
        from llmbox.formats import workbooks

        cells = workbooks.cells(content, wanted)
        return _parts(content, Grid(content, cells, options.header))
    sample, text = peek(content.decode(content.unpacked(), options.encoding), "", SAMPLE_SIZE)
    if "\0" in sample.lstrip("\0").partition("\n")[0][:8192] or is_binary(sample.encode()):
        reason = "it is not text or xlsx, Parquet or SQLite. Save it as CSV, or pass {encoding}"
        raise content.error("EINVAL", reason)
    if not options.delimiter and records.is_json(sample):
        return records.parts(content, text, options)
    dialect = sniff(content, sample[:SAMPLE_SIZE], options)
    if not dialect.is_table or (content.name.lower().endswith(_DOCUMENTS) and dialect.width < 3):
        advice = "Use fs.lines, or fs.data for YAML, TOML and XML. If it is one, pass {delimiter}"
        content.warn("files that are not tables", f"it is not a table, by its looks. {advice}.")
        content.is_quiet = True
    source = Delimited(content, text, dialect, options)
    return _parts(content, Grid(content, source, options.header, source.settle))


def may_be_table(content: Content) -> bool:
    head = content.head(SAMPLE_SIZE)
    starts = (b"PK", *WIDE_MARKS, PARQUET, SQLITE)
    return head.startswith(starts) or not is_binary(head)


def has_tables(content: Content) -> bool:
    """Whether a path that goes on into it names a table or a sheet, and not a member."""
    if (head := content.head(len(SQLITE))).startswith(b"PK"):
        from llmbox.formats import archives

        return archives.members(content) is None
    return head.startswith((SQLITE, *WORKBOOKS))


def _parts(content: Content, grid: Grid) -> Iterator[Part]:
    columns = Columns(content)
    try:
        for batch in batches((row, _size(content, row)) for row in grid):
            last: Any = None if type(batch[-1]) is list else batch.pop()
            if type(last) is Names and last.only_adds:  # so the rows above have the new ones too
                yield _named(columns, last)
                last = None
            if lists := cast(list[list[str]], batch):
                columns.add_rows(lists)
                yield Part(compact(lists).encode(), "lists")
            if type(last) is Names:
                yield _named(columns, last)
            elif type(last) is Rows:
                columns.add_run(*last)
                yield Part(last.run.cells, last.width)
    finally:
        columns.say()


def _named(columns: Columns, names: Names) -> Part:
    columns.rename(names.names)
    return Part(compact(names.names).encode(), "names")


def _size(content: Content, row: list[str] | Names | Rows) -> int:
    """Anything but a row ends a batch."""
    cells = row if isinstance(row, list) else row.names if isinstance(row, Names) else []
    size = sum(map(len, cells)) + len(cells)
    if size > MAX_RECORD_MB << 20:
        raise content.error("EFBIG", f"it has a row of over {MAX_RECORD_MB} MB")
    return size if cells is row else BATCH_SIZE
