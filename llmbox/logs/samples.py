"""What the parser needs of a file besides its lines: samples, and where a part of it starts."""

import os
from collections.abc import Iterator
from typing import Any

from llmbox.formats.text.lines import LineReader
from llmbox.reader.report import BINARY
from llmbox.sources.content import PIECE_SIZE, Content, is_binary, peek
from llmbox.sources.text import WIDE_MARKS

_HEAD_SIZE = 1 << 16
_WORTH_PROBING = 4 << 20
_PROBES, _PROBE_SIZE, _PROBE_LINES = 256, 1 << 14, 20


def head(content: Content, reading: LineReader, probe: bool) -> dict[str, Any] | None:
    """None for a binary file that was not named, such as wtmp."""
    start = content.head(_HEAD_SIZE)
    is_wide = start.startswith(WIDE_MARKS) or reading.encoding
    if content.found != "named" and not is_wide and is_binary(start):
        content.report.skipped.add(BINARY, content.name)
        return None
    content.is_quiet = True  # all will be said when it is read
    text, _ = peek(reading.text(content), b"", _HEAD_SIZE)
    text = text[: text.rfind(b"\n", 0, 2 * _HEAD_SIZE) + 1] or text[:_HEAD_SIZE] + b"\n"
    is_plain = probe and not (is_wide or content.is_packed or b"\0" in start)
    return {
        "path": content.name,
        "mtime": content.mtime and content.mtime * 1000,
        "head": text.decode(errors="ignore"),
        "probes": [*_probes(content)] if is_plain else None,
    }


def _probes(content: Content) -> Iterator[tuple[int, str]]:
    """Each is the offset of a line, and a few whole lines from there."""
    if content.descriptor is None or (size := content.size or 0) < _WORTH_PROBING:
        return
    for place in range(_PROBES + 1):
        data = os.pread(
            content.descriptor, _PROBE_SIZE, at := (size - _PROBE_SIZE) * place // _PROBES
        )
        cut = data.find(b"\n") + 1 if at else 0
        lines = data[cut:].split(b"\n")[:-1]
        some = lines[:: max(1, len(lines) // _PROBE_LINES)] + lines[-1:]
        yield at + cut, b"\n".join(some).decode(errors="replace")


def lines_before(descriptor: int, offset: int) -> int:
    """The offset is that of a line's start."""
    count = 0
    for at in range(0, offset, PIECE_SIZE):
        size = min(PIECE_SIZE, offset - at)
        piece = os.pread(descriptor, size + 1, at)  # one more, for a \r\n across two
        count += piece.count(b"\n", 0, size)
        if b"\r" in piece:
            count += piece.count(b"\r", 0, size) - piece.count(b"\r\n")
    return count


def excerpts(texts: Iterator[bytes], wanted: set[int], width: int) -> tuple[dict[int, str], int]:
    """The starts of the lines with those numbers; and how many lines were read to find them."""
    found, count, rest = dict[int, str](), 0, b""
    for text in texts:
        first, count = count + 1, count + text.count(b"\n")
        if here := [each for each in wanted if first <= each <= count]:
            lines = (rest + text).split(b"\n")
            found |= {each: lines[each - first][:width].decode(errors="ignore") for each in here}
        _, newline, last = text.rpartition(b"\n")
        rest = (last if newline else rest + last)[:width]
        if count >= max(wanted):
            break
    return found, count
