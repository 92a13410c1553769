"""Writes a script's rows as CSV or TSV."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from llmbox.formats.csv.dialect import NO_DELIMITER, sniff
from llmbox.formats.grid.headers import is_number
from llmbox.formats.parts import Layout, TableOptions, as_text, cells_of
from llmbox.formats.text.editing import encoded_like
from llmbox.notes import Tally, Topic
from llmbox.reader.job import JobInput
from llmbox.sources.content import Content, gathered
from llmbox.sources.text import WIDE_MARKS, Decoder
from llmbox.system.wording import quoted

_FORMULA = re.compile(r"[\t\r]|\s*[-=+@\uff1d\uff0b\uff0d\uff20]").match
_FIGURE = re.compile(r"-\d[\d.,]*").fullmatch
_SAMPLE_SIZE = 1 << 16
_QUOTED, _LINE_END = re.compile(r'"[^"]*"'), re.compile(r"\r\n|[\r\n]")
_SEPARATOR_LINE = re.compile(r"sep=(.)\r?\n")
_DEFUSED = Topic(
    "cells that a spreadsheet would take for formulas",
    "Each got a ' before it. xlsx, ndjson and parquet keep them as they are.",
)


class _Style(NamedTuple):
    """How a delimited file is written."""

    delimiter: str
    line_end: str = "\n"
    start: str = ""  # a byte-order mark, and Excel's line that names the delimiter
    encoding: str | None = "utf-8"  # None if the old file is not UTF-8, and none was named
    is_inherited: bool = False


def _style_of(old: Content | None, layout: Layout) -> _Style:
    usual = "," if layout.ending == "csv" else "\t"
    decoder = Decoder(layout.encoding)
    if not old:
        is_wide = decoder.encoding.name.startswith("utf-16")
        return _Style(usual, start="\ufeff" * is_wide, encoding=decoder.encoding.name)
    head, sample = old.head(_SAMPLE_SIZE), ""
    for piece in old.unpacked():  # all of it, since the only odd byte may be its last
        text = decoder.decode(piece)
        sample += text[: _SAMPLE_SIZE - len(sample)]
    sample += decoder.decode(b"", final=True)
    start = "\ufeff" * head.startswith((codecs.BOM_UTF8, *WIDE_MARKS))
    line_end = found[0] if (found := _LINE_END.search(_QUOTED.sub("", sample))) else "\n"
    if named := _SEPARATOR_LINE.match(sample):
        delimiter, start = named[1], start + named[0]
    elif (delimiter := sniff(old, sample, TableOptions()).delimiter) == NO_DELIMITER:
        delimiter = usual
    encoding = None if decoder.lossy and not layout.encoding else decoder.encoding.name
    return _Style(delimiter, line_end, start, encoding, is_inherited=True)


def write(rows: Content, layout: Layout, old: Content | None, _: JobInput) -> Iterator[bytes]:
    return gathered(_lines(rows, layout, old))


def _lines(content: Content, layout: Layout, old: Content | None) -> Iterator[bytes]:
    """A file that is replaced hands on its delimiter, line ends, encoding and byte-order mark."""
    style, defused = _style_of(old, layout), Tally()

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
    yield encoded(style.start)
    for row in cells_of(content, layout):
        cells = []
        for value in row:
            cell = str(value) if type(value) is int else as_text(value)
            if _FORMULA(cell) and not _is_signed_number(cell):
                defused.add(_DEFUSED, quoted(cell))
                cell = f"'{cell}"
            cells.append('"{}"'.format(cell.replace('"', '""')) if needs_quotes(cell) else cell)
        yield encoded((style.delimiter.join(cells) or '""') + style.line_end)
    content.tell(defused)


def _is_signed_number(cell: str) -> bool:
    """Such as -2 or -1.200,50, which starts as a formula does."""
    return cell[0] not in "\t\r" and (is_number(cell) or bool(_FIGURE(cell)))
