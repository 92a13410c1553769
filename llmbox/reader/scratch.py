"""A second reader, for SQL and for making files. It may write, in one private folder."""

from typing import Any, NamedTuple

from llmbox.errors import CallError
from llmbox.reader.client import Reader, ReaderProcess
from llmbox.reader.starting import SQL_READER
from llmbox.system.temporary import ScratchFolder


class _Process(ReaderProcess):
    program = SQL_READER


class ScratchReader(Reader):
    _folder: ScratchFolder | None = None

    async def _start(self, setup: dict[str, Any]) -> ReaderProcess:
        """Each process starts with an empty one, whatever the last left when it was killed."""
        self._remove()
        try:
            self._folder = ScratchFolder()
        except OSError as error:
            message = f"EIO: no temporary folder could be made ({error}). Set TMPDIR"
            raise CallError("EIO", message) from error
        return await _Process.start(setup | {"scratch": self._folder.path})

    async def aclose(self) -> None:
        try:
            await super().aclose()
        finally:
            self._remove()

    def _remove(self) -> None:
        if self._folder:
            self._folder.remove()
            self._folder = None


class ScratchReaders:
    """Those of a session. A run borrows one, which still has what earlier runs' queries staged."""

    def __init__(self) -> None:
        self._idle: ScratchReader | None = None

    def lend(self, max_memory: int) -> "Loan":
        is_fit = self._idle and self._idle.max_memory == max_memory
        reader = self._idle if self._idle and is_fit else ScratchReader(max_memory)
        self._idle = None if is_fit else self._idle
        return Loan(reader, self)

    async def take_back(self, reader: ScratchReader) -> None:
        other, self._idle = self._idle, reader
        if other:
            await other.aclose()

    async def aclose(self) -> None:
        if self._idle:
            await self._idle.aclose()


class Loan(NamedTuple):
    reader: ScratchReader
    lender: ScratchReaders

    async def aclose(self) -> None:
        await self.lender.take_back(self.reader)
