"""Makes a file that people can open out of a script's rows, which come as lines of JSON."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from llmbox.formats.content import Content
from llmbox.formats.dialect import NO_DELIMITER, sniff
from llmbox.formats.editing import encoded_like
from llmbox.formats.headers import is_number
from llmbox.formats.options import TableOptions
from llmbox.formats.text import WIDE_MARKS, Decoder
from llmbox.notes import Tally, Topic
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


class Layout(NamedTuple):
    format: str
    columns: list[str]
    dates: list[str]  # the columns that had a Date
    texts: list[str]  # and those that had a text such as "1.10", which is no mere number
    rows: int
    sheet: str | None
    encoding: str | None


def cells_of(content: Content, layout: Layout) -> Iterator[list[Any]]:
    """The header first."""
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


class _Style(NamedTuple):
    """How a delimited file is written."""

    delimiter: str
    line_end: str = "\n"
    start: str = ""  # a byte-order mark, and Excel's line that names the delimiter
    encoding: str | None = "utf-8"  # None if the old file is not UTF-8, and none was named
    is_inherited: bool = False


def _style_of(old: Content | None, layout: Layout) -> _Style:
    usual = "," if layout.format == "csv" else "\t"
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


def delimited(content: Content, layout: Layout, old: Content | None) -> Iterator[bytes]:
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
    others = r"[,;\t]\s*[-=+@]" if style.is_inherited or layout.format == "tsv" else r"[,;\t]"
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
