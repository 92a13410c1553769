"""Reads that need no parser, and so skip the reader."""

import os
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from llmbox.effects.ledger import Ledger
from llmbox.reading.host import Readers
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sources import compression
from llmbox.sources.mounts import disk
from llmbox.sources.mounts.mounts import Mounts

_SMALL = 1 << 16  # such a file would take longer to hand over than to read


class Shortcuts:
    def __init__(self, mounts: Mounts, readers: Readers, ledger: Ledger) -> None:
        self._mounts, self._readers, self._ledger = mounts, readers, ledger
        self.methods: dict[str, Method] = {"fs.read": self._read, "fs.bytes": self._read}

    async def _read(self, call: Call) -> AsyncGenerator[Result, None]:
        path, is_text = call.argument("path", str), call.method == "fs.read"
        with disk.node_errors(path), suppress(NotADirectoryError):
            if not call.optional("encoding", str) and (data := self._if_small(path, is_text)):
                yield Result(body=data, is_utf8=is_text)
                return
        async with aclosing(
            (self._readers.read if is_text else self._readers.bytes)(call)
        ) as results:
            async for result in results:
                yield result

    def _if_small(self, path: str, is_text: bool) -> bytes | None:
        with disk.open_file(place := self._mounts.locate(path)) as file:
            if (size := os.fstat(file.fileno()).st_size) > _SMALL:
                return None
            data = file.read(size + 1)
        if len(data) != size or (is_text and (not data.isascii() or compression.format_of(data))):
            return None
        self._ledger.read(place.path, size)
        return data
