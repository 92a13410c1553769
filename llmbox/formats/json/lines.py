"""The quick way through a large file of one object on each line.

Its blocks are handed on unchecked, since whatever takes them has a faster parser than ours. A block
in which that finds any fault is read again by the careful reader, which has the last word.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from llmbox.formats.parts import JsonLines, Records, TableOptions
from llmbox.sources.content import MAX_RECORD_MB, Content

UNCHECKED_FROM = 1 << 20  # bytes. What is shorter is all read carefully

Careful = Callable[[Iterable[bytes], Callable[[], int]], Iterator[Records]]

_BETWEEN_OBJECTS = (b"}\n{", b"}\r\n{")  # which valid JSON never has inside a value
_ODD_IN_DUCKDB = re.compile(rb"[:,\[] ?(?:NaN|-?Infinity)")  # it accepts them


def are_plain(head: bytes) -> bool:
    start = head[: head.rfind(b"\n", 0, UNCHECKED_FROM) + 1]
    is_large = len(head) >= UNCHECKED_FROM and start.startswith(b"{")
    return (
        is_large
        and 2 * start.count(b"\n{") >= start.count(b"\n") > 1
        and not _ODD_IN_DUCKDB.search(start)
    )


def unchecked(
    content: Content, options: TableOptions, text: Iterator[bytes], careful: Careful
) -> Iterator[Records | JsonLines]:
    """The first block is read carefully, which learns how the file is laid out."""
    done = 0
    for block in _blocks(content, text):
        read = partial(careful, [block], partial(_lines_before, content, options, done))
        yield from [JsonLines(block, read)] if done else read()
        done += len(block)
    yield Records(b"[]")  # so that the taker finishes with the blocks while notes can be added


def checked(piece: JsonLines) -> Iterator[Records]:
    import msgspec

    try:
        records = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode_lines(piece.lines)
    except (msgspec.MsgspecError, RecursionError):
        yield from piece.carefully()
    else:
        yield Records(msgspec.json.encode(records))


def _blocks(content: Content, text: Iterator[bytes]) -> Iterator[bytes]:
    rest = bytearray()
    for piece in text:
        ending = next((each for each in _BETWEEN_OBJECTS if each in piece[-1 << 14 :]), None)
        end = piece.rfind(ending) + len(ending) - 1 if ending else 0
        if not end and len(rest) > UNCHECKED_FROM:
            end = piece.rfind(b"\n{") + 1
        if not end and len(rest) > MAX_RECORD_MB << 19:
            end = piece.rfind(b"\n") + 1
        if end:
            yield b"".join([rest, memoryview(piece)[:end]])
            rest.clear()
        rest += memoryview(piece)[end:]
        if len(rest) > MAX_RECORD_MB << 20:
            raise content.error("EFBIG", f"it has a record longer than {MAX_RECORD_MB} MB")
    yield from [bytes(rest)] if rest else []


def _lines_before(content: Content, options: TableOptions, offset: int) -> int:
    """They are counted only for a message."""
    count, copy = 0, content.again()
    for piece in copy.utf8(copy.unpacked(), options.encoding):
        count += piece.count(b"\n", 0, offset)
        if (offset := offset - len(piece)) <= 0:
            break
    return count
