"""The rows of fs.writeRows wait on disk until all have come, so that the write is one effect."""

import itertools
import json
import os
import tempfile
from contextlib import aclosing
from typing import Any

from llmbox.capabilities.fs.lossy_text import REPLACEMENT
from llmbox.errors import CallError, no_room
from llmbox.notes import Note
from llmbox.reader.client import Files, Origin, Reader, Supply, with_inputs

FORMATS = ("csv", "tsv", "ndjson", "jsonl", "xlsx", "parquet")
MAX_SPOOL_GB = 8
_MAX_OPEN = 8


class Spool:
    """An unnamed temporary file, which can be sliced as bytes can."""

    def __init__(self) -> None:
        self._file, self._size = tempfile.TemporaryFile(buffering=0), 0  # noqa: SIM115
        self.descriptor, self.close = self._file.fileno(), self._file.close
        self.has_lossy_text = False

    def add(self, data: bytes | memoryview) -> None:
        if self._size + len(data) > MAX_SPOOL_GB << 30:
            raise CallError("EFBIG", f"EFBIG: fs.writeRows takes {MAX_SPOOL_GB} GB, as JSON")
        self.has_lossy_text |= isinstance(data, bytes) and REPLACEMENT in data
        try:
            rest = memoryview(data)
            while rest:
                self._size += (count := self._file.write(rest))
                rest = rest[count:]
        except OSError as error:
            raise no_room("fs.writeRows") from error

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self._size)
        return os.pread(self.descriptor, stop - start, start)


class Spools:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._numbers = reader, itertools.count(1)
        self._open: dict[int, Spool] = {}

    def begin(self) -> int:
        if len(self._open) >= _MAX_OPEN:
            raise CallError("EMFILE", f"EMFILE: {_MAX_OPEN} calls of fs.writeRows are unfinished")
        self._open[number := next(self._numbers)] = Spool()
        return number

    def __getitem__(self, number: int) -> Spool:
        if number not in self._open:
            raise CallError("EBADF", "EBADF: those rows are no longer being written")
        return self._open[number]

    def drop(self, number: int) -> None:
        self[number].close()
        del self._open[number]

    def close(self) -> None:
        for number in [*self._open]:
            self.drop(number)

    async def encode(
        self, number: int, path: str, layout: dict[str, Any], old: int | None
    ) -> list[Note]:
        """Puts the file's bytes in the place of the rows. `old` is the file that it replaces."""

        async def supply() -> Supply:
            descriptors = [self[number].descriptor, *([] if old is None else [old])]
            yield Files([{"name": path, "found": "named"}] * len(descriptors), descriptors)

        if layout["format"] in ("ndjson", "jsonl"):
            return []
        made, notes = self.begin(), list[Note]()
        origin = with_inputs([json.dumps(layout).encode()], Origin(supply()))
        arguments = {"max_memory": self._reader.max_memory}
        try:
            async with aclosing(self._reader.stream("encode", arguments, origin)) as results:
                async for result in results:
                    assert not isinstance(result.body, str)
                    self[made].add(result.body)
                    notes += result.notes
            self._open[number], self._open[made] = self[made], self[number]
        finally:
            self.drop(made)
        return notes


def format_of(path: str) -> str:
    if (ending := path.rpartition(".")[2].lower()) not in FORMATS:
        message = (
            f"EINVAL: '{path}': fs.writeRows goes by the name's ending: .{', .'.join(FORMATS)}"
        )
        raise CallError("EINVAL", message, path=path)
    return ending
