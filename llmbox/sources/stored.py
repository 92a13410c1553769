"""A file's bytes, from its descriptor."""

import errno
import os
from collections.abc import Callable, Iterator, Sequence

from llmbox.reader.ranges import pread, require
from llmbox.reader.report import ReadReport
from llmbox.sources import compression
from llmbox.sources.content import PIECE_SIZE, Content

_FIRST_PIECE = 1 << 16  # they grow from there, so that a loop that ends early costs little


def stored(
    name: str,
    descriptor: int,
    report: ReadReport,
    last_lines: int | None = None,
    span: Sequence[int | None] | None = None,
    is_copy: bool = False,
) -> Content:
    """The file as it is now: lines added later are left out, so that a busy log has an end.

    With `last_lines`, as much of the start as is quick to skip is left out too. With `span`,
    only what is between two offsets of lines is read.
    """

    def pieces() -> Iterator[bytes]:
        at, piece = start, b""
        while at < size or not size:
            try:
                most = min(size - at if size else PIECE_SIZE, _FIRST_PIECE + at - start)
                require(descriptor, at, min(most, PIECE_SIZE))
                count, more = content.read_at(descriptor, at, most)
            except OSError as error:
                code = errno.errorcode.get(error.errno or errno.EIO, "EIO")
                raise content.error(code, str(error.strerror).lower()) from error
            report.read(name, count)
            if not count:
                break
            at += count
            yield (piece := more)
        if at < size and os.fstat(descriptor).st_size < size:
            report.warn("truncated files", f"{name} was truncated while it was being read.")
        elif piece and not (
            is_copy or piece.endswith((b"\n", b"\n\0"))
        ):  # the writer was in mid-line
            head, newline, _ = pread(descriptor, PIECE_SIZE, at).partition(b"\n")
            report.read(name, len(head + newline))
            yield from [head + newline] if head or newline else []

    status = os.fstat(descriptor)
    size = status.st_size  # 0 for the kernel's files, whatever they hold
    if not is_copy:  # whose inode may be that of the one before it
        report.opened(name, (status.st_dev, status.st_ino))
    start = 0 if last_lines is None else _start_of_tail(descriptor, size, last_lines)
    if span:
        start, size = min(span[0] or 0, size), min(size if span[1] is None else span[1] or 1, size)
    content = Content(name, pieces(), size - start, report)
    content.descriptor, content.mtime = descriptor, status.st_mtime
    content.identity = status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns
    content.reopen = lambda other: stored(
        name, descriptor, other, span=(0, size), is_copy=is_copy
    ).raw()
    return content


def arriving(
    name: str, descriptor: int, report: ReadReport, wait_for_more: Callable[[int], int]
) -> Content:
    """A spool that the parent adds to as it is asked."""

    def pieces(report: ReadReport) -> Iterator[bytes]:
        at = 0
        while (piece := pread(descriptor, PIECE_SIZE, at)) or wait_for_more(at) > at:
            report.read(name, len(piece))
            at += len(piece)
            yield from [piece] if piece else []

    content = Content(name, pieces(report), None, report)
    content.reopen, content.identity = pieces, (name, os.fstat(descriptor).st_ino)
    return content


def _start_of_tail(descriptor: int, size: int, lines: int) -> int:
    head = pread(descriptor, PIECE_SIZE, 0)
    if compression.format_of(head) or b"\0" in head:  # an archive; or UTF-16, with wide newlines
        return 0
    window = PIECE_SIZE
    while window < min(size, 64 << 20):
        data = pread(descriptor, window, size - window)
        if data.count(b"\n") > lines + 1:
            return size - window + data.index(b"\n") + 1
        window *= 4
    return 0
