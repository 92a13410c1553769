"""The one place for bytes that are not a file, and must be read like one."""

import os
import weakref
from collections.abc import Iterator

from llmbox.errors import no_room
from llmbox.system.temporary import unnamed_file

_PIECE_SIZE = 1 << 20


class Spool:
    """An unnamed temporary file, which can be sliced as bytes can. `what` is for its errors.

    The reader cannot make a file, so there it is given a descriptor.
    """

    def __init__(self, what: str, descriptor: int | None = None) -> None:
        self._what, self._size = what, 0
        if descriptor is None:
            with unnamed_file() as file:
                descriptor = os.dup(file.fileno())
        self.descriptor = descriptor
        self.close = weakref.finalize(self, os.close, descriptor)

    def add(self, data: bytes | memoryview) -> None:
        rest = memoryview(data)
        try:
            while rest:
                self._size += (count := os.write(self.descriptor, rest))
                rest = rest[count:]
        except OSError as error:
            raise no_room(self._what, error) from error

    def pieces(self, size: int = _PIECE_SIZE) -> Iterator[bytes]:
        return (self[at : at + size] for at in range(0, self._size, size))

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self._size)
        return os.pread(self.descriptor, max(0, stop - start), start)
