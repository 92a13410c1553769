"""Content as a file object, for the libraries that want one."""

import io
import os
from collections.abc import Callable, Iterator
from typing import IO, Any

from llmbox.reader.ranges import require
from llmbox.sources.content import Content


class _View(io.RawIOBase):
    """It has a place of its own in the file, so that several can share a descriptor."""

    def __init__(self, descriptor: int, on_read: Callable[[int], None] | None) -> None:
        self._descriptor, self._on_read, self._at = descriptor, on_read, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        at = offset + (0, self._at, os.fstat(self._descriptor).st_size)[whence]
        if at < 0:
            raise OSError("that is before the file's start")
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        require(self._descriptor, self._at, len(buffer))
        count = os.preadv(self._descriptor, [buffer], self._at)
        self._at += count
        if self._on_read:
            self._on_read(count)
        return count


def view(descriptor: int, on_read: Callable[[int], None] | None = None) -> IO[bytes]:
    return io.BufferedReader(_View(descriptor, on_read))


def seekable(content: Content) -> IO[bytes]:
    """What is read in place is counted as it is read. A spool was counted as it was filled."""
    descriptor = content.settle()
    if content.spool is not None:
        return view(descriptor)
    return view(descriptor, lambda count: content.report.read(content.name, count))


class Forward:
    """Pieces, to be read by size."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = pieces, io.BytesIO()

    def read(self, size: int) -> bytes:
        parts = [self._piece.read(size)]
        while (size := size - len(parts[-1])) and (piece := next(self._pieces, None)) is not None:
            self._piece = io.BytesIO(piece)
            parts.append(self._piece.read(size))
        return b"".join(parts)

    def rest(self) -> bytes:
        """Of the piece at hand."""
        return self._piece.read()
