"""What the parser needs of a file besides its lines: samples of its ends, and cited lines."""

from collections.abc import Iterator
from typing import Any

from llmbox.formats.text.lines import LineReader
from llmbox.reader.ranges import pread
from llmbox.reader.report import BINARY
from llmbox.sources.content import Content, is_binary, peek
from llmbox.sources.text import WIDE_MARKS

_HEAD_SIZE = 1 << 16
_TAIL_SIZE = 1 << 12


def head(content: Content, reading: LineReader) -> dict[str, Any] | None:
    """None for a binary file that was not named, such as wtmp."""
    start = content.head(_HEAD_SIZE)
    is_wide = start.startswith(WIDE_MARKS) or reading.encoding
    if content.found != "named" and not is_wide and is_binary(start):
        content.report.skipped.add(BINARY, content.name)
        return None
    content.is_quiet = True  # all will be said when it is read
    text, _ = peek(reading.text(content), b"", _HEAD_SIZE)
    text = text[: text.rfind(b"\n", 0, 2 * _HEAD_SIZE) + 1] or text[:_HEAD_SIZE] + b"\n"
    is_plain = not (is_wide or content.is_packed or b"\0" in start)
    return {
        "path": content.name,
        "mtime": content.mtime and content.mtime * 1000,
        "head": text.decode(errors="ignore"),
        "tail": _tail(content) if is_plain else None,
    }


def _tail(content: Content) -> str | None:
    """Its last few whole lines."""
    if content.descriptor is None or not content.size:
        return None
    data = pread(content.descriptor, _TAIL_SIZE, start := max(0, content.size - _TAIL_SIZE))
    whole = data.partition(b"\n")[2] if start else data
    return whole.decode(errors="replace").replace("\r", "").removesuffix("\n") + "\n"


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
