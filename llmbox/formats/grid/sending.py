"""A grid as parts."""

from collections.abc import Iterator
from typing import Any, cast

from llmbox.formats.grid.columns import Columns
from llmbox.formats.grid.grid import Grid, Names, Rows
from llmbox.formats.parts import BATCH_SIZE, batches, compact
from llmbox.reader.job import Part
from llmbox.sources.content import MAX_RECORD_MB, Content


def parts(content: Content, grid: Grid) -> Iterator[Part]:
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
                yield Part(last.run.cells, "run", last.width)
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
