"""The functions that read files. This side checks and opens them, and the reader parses."""

import os
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from llmbox.effects.ledger import Ledger
from llmbox.errors import CallError
from llmbox.formats import compression
from llmbox.formats.account import Account
from llmbox.formats.content import MAX_WHOLE_MB, too_large
from llmbox.formats.stored import stored
from llmbox.mounts import disk, reading, sources
from llmbox.mounts.mounts import Mounts
from llmbox.reader.calls import job_for
from llmbox.reader.client import Origin, Reader
from llmbox.sandbox.capability import Call, Method, Progress, Result

_SMALL = 1 << 16


class Reads:
    def __init__(self, mounts: Mounts, reader: Reader, ledger: Ledger) -> None:
        self._mounts, self._reader, self._ledger = mounts, reader, ledger
        self.methods: dict[str, Method] = {
            "fs.read": self._read,
            "fs.bytes": self._bytes,
            "fs.pieces": self._pieces,
            "fs.data": self._pieces,
            "fs.logHeads": self._log_heads,
            "fs.logLines": self._pieces,
            **dict.fromkeys(("fs.lines", "fs.grep", "fs.rows"), self._from_sources),
        }

    async def _read(self, call: Call) -> AsyncGenerator[Result, None]:
        path = call.argument("path", str)
        with disk.node_errors(path), suppress(NotADirectoryError):
            if not call.optional("encoding", str) and (text := self._small_and_plain(path)):
                yield Result(body=text, is_utf8=True)
                return
        async with aclosing(self._pieces(call)) as results:
            async for result in results:
                yield result

    def _small_and_plain(self, path: str) -> bytes | None:
        """Such a file needs no parser, and would take longer to hand over than to read."""
        with disk.open_file(place := self._mounts.locate(path)) as file:
            if (size := os.fstat(file.fileno()).st_size) > _SMALL:
                return None
            data = file.read(size + 1)
        if len(data) != size or not data.isascii() or compression.format_of(data):
            return None
        self._ledger.read(place.path, size)
        return data

    def _bytes(self, call: Call) -> AsyncGenerator[Result, None]:
        source = sources.named(self._mounts, call.argument("path", str))
        if source.inner:
            return self._stream(call, reading.origin(self._mounts, [source]))
        return self._stored(source.path)

    async def _stored(self, path: str) -> AsyncGenerator[Result, None]:
        account, done = Account(), 0
        with disk.node_errors(path), disk.open_file(place := self._mounts.locate(path)) as file:
            content = stored(place.path, file.fileno(), account)
            self._ledger.read(place.path, 0)
            for piece in content.raw():
                if max(done := done + len(piece), content.size or 0) > MAX_WHOLE_MB << 20:
                    raise too_large(place.path, "array", "fs.lines(path)")
                self._ledger.read(place.path, len(piece))
                yield Result(body=piece, progress=Progress(place.path, done, content.size))
        if notes := account.news()["notes"]:
            yield Result(notes=notes)

    def _pieces(self, call: Call) -> AsyncGenerator[Result, None]:
        return self._stream(call, reading.one(self._mounts, call.argument("path", str)))

    def _from_sources(self, call: Call) -> AsyncGenerator[Result, None]:
        names, is_grep = source_names(call), call.method == "fs.grep"
        ignored = bool(call.optional("ignored", bool))
        found = sources.Sources(self._mounts, self._reader, is_grep, ignored)
        origin = reading.origin(
            self._mounts, found.expand(names), found.skipped, is_grep, call.method == "fs.rows"
        )
        return self._stream(call, origin)

    def _log_heads(self, call: Call) -> AsyncGenerator[Result, None]:
        """git often ignores logs. Their bytes are counted when they are read in earnest."""
        found = sources.Sources(self._mounts, self._reader, folders=True, ignored=True)
        origin = reading.origin(self._mounts, found.expand(source_names(call)), found.skipped, True)
        job, arguments = job_for(call, self._reader.max_memory)
        return self._reader.stream(job, arguments | {"start": self._mounts.usual_start}, origin)

    def _stream(self, call: Call, origin: Origin) -> AsyncGenerator[Result, None]:
        job, arguments = job_for(call, self._reader.max_memory)
        return self._reader.stream(job, arguments, origin._replace(on_read=self._ledger.read))


def source_names(call: Call) -> list[str]:
    names = call.argument("source", list)
    if not all(isinstance(name, str) for name in names):
        message = f"{call.method}: the source must be a path, a glob or an array of them"
        raise CallError("ERR_INVALID_ARG_TYPE", message)
    return names
