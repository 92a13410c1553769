"""A pipe as a file, so that every script can read it from its start."""

import io
import os
import select
import stat
import threading
from contextlib import suppress
from functools import cached_property
from typing import IO

from llmbox.errors import CallError
from llmbox.reader.client import Opened
from llmbox.sources.spool import Spool
from llmbox.system.threads import in_thread

_PIECE_SIZE = 1 << 20


class Pipe:
    """It is read only as far as is asked for, into a spool. A regular file needs no copy."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._file: int | None = None
        self._failure: CallError | None = None
        self._lock = threading.Lock()
        is_plain = isinstance(getattr(stream, "raw", stream), io.FileIO) and not stream.closed
        if is_plain and stat.S_ISREG(os.fstat(stream.fileno()).st_mode) and not stream.tell():
            self._file = os.dup(stream.fileno())
        self.has_ended = self._file is not None

    def close(self) -> None:
        """The spool closes itself, once no thread is left waiting to add to it."""
        if self._file is not None:
            os.close(self._file)

    def opened(self, name: str, inner: str = "", waits: bool = True) -> Opened:
        """Unless it `waits`, it holds only what has arrived."""
        if self._file is not None:
            return Opened(name, self._file, inner=inner)
        wait = self.wait_for_more if waits and not self.has_ended else None
        return Opened(name, self._spool.descriptor, inner=inner, wait_for_more=wait)

    async def wait_for_more(self, size: int) -> int:
        await in_thread(lambda: self._take(size))
        return len(self._spool)

    @property
    def has_any(self) -> bool:
        return self._file is not None or len(self._spool) > 0

    async def take_ready(self, size: int, patience: float) -> None:
        """Up to that size, until it is silent for so many seconds."""
        while not self.has_ended and len(self._spool) < size:
            if not await in_thread(lambda: self._is_ready(patience)):
                break
            await self.wait_for_more(len(self._spool))

    def _is_ready(self, patience: float) -> bool:
        with suppress(OSError, ValueError, TypeError):  # it has no descriptor to wait on
            return bool(select.select([self._stream], [], [], patience)[0])
        return True

    def _take(self, size: int) -> None:
        with self._lock:  # an earlier script's read may still be waiting on the pipe
            if len(self._spool) > size or self.has_ended:
                return
            if self._failure:
                raise self._failure
            try:
                read = getattr(self._stream, "read1", self._stream.read)
                while (piece := read(_PIECE_SIZE)) is None:  # it was left non-blocking
                    select.select([self._stream], [], [])
                self._spool.add(piece)
                self.has_ended = not piece
            except Exception as error:  # a piece may be lost, so no later read may go past here
                reason = getattr(error, "strerror", None) or error
                message = f"EIO: cannot read on in standard input: {reason}. Or use --mount"
                self._failure = CallError("EIO", message)
                raise self._failure from error

    @cached_property
    def _spool(self) -> Spool:
        return Spool("a copy of the piped data")
