"""The reader's side of the preview, in steps.

A text's start goes to the parent, and comes back redacted to be profiled: a parser
could otherwise split a secret into cells that the redactor would not know.
"""

import json
import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

from llmbox.formats.content import Content, Part, peek
from llmbox.reader.order import Order

_SAMPLE_SIZE = 1 << 16
_MAX_PIECES = 5  # as stored: they come to more than a block of bzip2
_LAST_LINE_SIZE = 4096
_MAX_SHEETS = 6


def run(order: Order) -> Iterator[Part]:
    if (step := order.arguments["step"]) == "profile":
        yield from _profile(order.inputs()[0], order.arguments)
        return
    for content in order.contents():
        yield from _start(content) if step == "start" else _workbook(content, step)


def _start(content: Content) -> Iterator[Part]:
    bounded = Content(content.name, islice(content.raw(), _MAX_PIECES), None, content.account)
    text, _ = peek(bounded.utf8(bounded.unpacked(), None), b"", _SAMPLE_SIZE + 1)
    is_whole = len(text) <= _SAMPLE_SIZE
    last = "" if is_whole or bounded.is_packed else _last_line(content)
    text = text[:_SAMPLE_SIZE].decode(errors="ignore").encode()
    yield Part(text, {"is_whole": is_whole, "last": last})


def _last_line(content: Content) -> str:
    """Where a total would be. One with an odd quote is the end of a longer row."""
    if content.descriptor is None or not content.size:
        return ""
    end = os.pread(content.descriptor, _LAST_LINE_SIZE, max(0, content.size - _LAST_LINE_SIZE))
    _, newline, line = end.rstrip().rpartition(b"\n")
    is_row = newline and line.count(b'"') % 2 == 0 and b"\0" not in line
    return line.decode(errors="replace") if is_row else ""


def _profile(data: bytes, arguments: dict[str, Any]) -> Iterator[Part]:
    from llmbox.formats import profiles

    text, is_whole = data.decode(), arguments["is_whole"]
    if found := profiles.of_json(text, is_whole):
        yield _part(found)
    elif arguments["is_table"] or profiles.looks_like_table(text):
        sample = data if is_whole else _whole_rows(data)
        sample += arguments["last"].encode() if sample else b""
        yield _part(profiles.of_table(arguments["name"], sample, is_whole))


def _whole_rows(data: bytes) -> bytes:
    """Up to a line end, and one outside quotes if that is near."""
    lines = data.splitlines(keepends=True)[:-1]
    quotes = sum(line.count(b'"') for line in lines)
    for count in range(len(lines), len(lines) // 2, -1):
        if quotes % 2 == 0:
            return b"".join(lines[:count])
        quotes -= lines[count - 1].count(b'"')
    return b"".join(lines)


def _workbook(content: Content, step: str) -> Iterator[Part]:
    from zipfile import ZipFile

    from llmbox.formats import profiles, workbook_samples

    if content.descriptor is None:
        return
    with open(content.descriptor, "rb", closefd=False) as file, ZipFile(file) as archive:
        sheets = workbook_samples.sheets(archive)
        if step == "sheets":
            yield _part(sheets)
            return
        data, is_whole = workbook_samples.shortened(archive)
    for sheet in islice(filter(sheets.get, sheets), _MAX_SHEETS):
        yield _part(profiles.of_table(content.name, data, is_whole, sheet))


def _part(value: object) -> Part:
    """A line of JSON."""
    return Part(json.dumps(value, ensure_ascii=False).encode(errors="replace") + b"\n")
