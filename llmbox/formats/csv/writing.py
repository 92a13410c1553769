"""Writes a script's rows as CSV or TSV."""

import re
from collections.abc import Iterator

from llmbox.formats.csv.inheriting import OldTable, style_of
from llmbox.formats.grid.headers import is_number
from llmbox.formats.parts import Layout, as_text, cells_of
from llmbox.formats.text.editing import encoded_like
from llmbox.notes import Tally, Topic
from llmbox.reader.job import JobInput
from llmbox.sources.content import Content, gathered
from llmbox.system.wording import quoted

_FORMULA = re.compile(r"[\t\r]|\s*[-=+@\uff1d\uff0b\uff0d\uff20]").match
_FIGURE = re.compile(r"-\d[\d.,]*").fullmatch
_DEFUSED = Topic(
    "cells that a spreadsheet would take for formulas",
    "Each got a ' before it. xlsx, ndjson and parquet keep them as they are.",
)


def write(rows: Content, layout: Layout, old: Content | None, _: JobInput) -> Iterator[bytes]:
    return gathered(_lines(rows, layout, old))


def _lines(content: Content, layout: Layout, old: Content | None) -> Iterator[bytes]:
    style, table, defused = style_of(old, layout), OldTable(old, layout), Tally()

    def encoded(text: str) -> bytes:
        if text.isascii() and style.encoding in ("utf-8", None):
            return text.encode()
        if not style.encoding:
            advice = 'Pass its encoding, such as {encoding: "windows-1252"}, or {encoding: "utf-8"}'
            raise content.error("EILSEQ", f"the file that is there is not UTF-8. {advice}")
        return encoded_like(b"", text.encode(errors="replace").decode(), style.encoding)

    # A spreadsheet may split at any usual separator. In a file that has a known one, another
    # matters only where it would set a formula free.
    others = r"[,;\t]\s*[-=+@]" if style.is_inherited or layout.ending == "tsv" else r"[,;\t]"
    needs_quotes = re.compile(rf'["\r\n{re.escape(style.delimiter)}]|{others}').search
    rows = cells_of(content, layout)
    if table.above is not None:
        next(rows)
    yield encoded(style.mark + (style.separator_line if table.above is None else table.above))
    for row in rows:
        cells = []
        for name, value in zip(layout.columns, row, strict=True):
            if (cell := table.spelled(name, value)) is None:
                cell = str(value) if type(value) is int else as_text(value)
                if _FORMULA(cell) and not _is_signed_number(cell):
                    defused.add(_DEFUSED, quoted(cell))
                    cell = f"'{cell}"
            cells.append(cell)
        table.note_written(cells)
        written = ('"{}"'.format(x.replace('"', '""')) if needs_quotes(x) else x for x in cells)
        yield encoded((style.delimiter.join(written) or '""') + style.line_end)
    yield encoded(table.below(content))
    content.tell(defused)


def _is_signed_number(cell: str) -> bool:
    """Such as -2 or -1.200,50, which starts as a formula does."""
    return cell[0] not in "\t\r" and (is_number(cell) or bool(_FIGURE(cell)))
