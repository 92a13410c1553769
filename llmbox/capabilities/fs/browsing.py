"""The functions that say what is there. The reader answers for the inside of an archive."""

import json
import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from llmbox.effects.ledger import Ledger
from llmbox.errors import CallError
from llmbox.mounts import disk, listing, reading, sources
from llmbox.mounts.cursor import Cursor
from llmbox.mounts.mounts import Mounts, PathRefusal
from llmbox.mounts.sources import Source
from llmbox.notes import Tally
from llmbox.reader.client import Reader
from llmbox.sandbox.capability import Call, Method, Result


class Browsing:
    def __init__(self, mounts: Mounts, reader: Reader, ledger: Ledger) -> None:
        self._mounts, self._reader, self._ledger = mounts, reader, ledger
        self.methods: dict[str, Method] = {
            "fs.resolve": self._resolve,
            "fs.list": self._list,
            "fs.glob": self._glob,
            "fs.stat": self._stat,
            "fs.exists": self._exists,
        }

    async def _resolve(self, call: Call) -> Result:
        return Result(self._mounts.absolute(call.argument("path", str)))

    async def _list(self, call: Call) -> Result:
        path = call.optional("path", str) or "."
        with disk.node_errors(path), Cursor() as cursor:
            try:
                found = await listing.Walk(self._mounts, cursor).listed(listing.Entry(path, True))
            except NotADirectoryError:
                if stat.S_ISREG(self._status(source := sources.named(self._mounts, path)).st_mode):
                    return await self._ask("list", [source])
                raise
        return Result(sorted(each.name for each in found))

    async def _glob(self, call: Call) -> Result:
        pattern, skipped = call.argument("pattern", str), Tally()
        with disk.node_errors(pattern):
            found = await listing.glob(self._mounts, pattern, skipped)
        paths, notes = [each.path for each in found if not each.inner], skipped.take()
        if archives := [Source(e.path, "matched", e.place, e.inner) for e in found if e.inner]:
            inside = await self._ask("glob", archives)
            members = (path for path, is_folder in inside.value if is_folder or pattern[-1] != "/")
            paths, notes = sorted({*paths, *members}), [*notes, *inside.notes]
        return Result(paths, notes=notes)

    async def _stat(self, call: Call) -> Result:
        path = call.argument("path", str)
        with disk.node_errors(path):
            try:
                found = disk.status(self._mounts.locate(path))
            except NotADirectoryError:
                return await self._stat_member(sources.named(self._mounts, path))
        kind = {"isFile": stat.S_ISREG(found.st_mode), "isDirectory": stat.S_ISDIR(found.st_mode)}
        return Result({"size": found.st_size, "mtime": found.st_mtime_ns // 10**6, **kind})

    async def _stat_member(self, source: Source) -> Result:
        file = (await self._ask("stat", [source])).value
        size, mtime = file or (0, self._status(source).st_mtime)
        kind = {"isFile": bool(file), "isDirectory": not file}
        return Result({"size": size, "mtime": int(mtime * 1000), **kind})

    async def _exists(self, call: Call) -> Result:
        path = call.argument("path", str)
        try:
            try:
                disk.status(self._mounts.locate(path))
            except NotADirectoryError:
                with suppress(CallError):
                    return Result(bool(await self._stat_member(sources.named(self._mounts, path))))
                raise
        except (PathRefusal, OSError):
            return Result(False)
        return Result(True)

    def _status(self, source: Source) -> os.stat_result:
        return disk.status(self._mounts.locate(source.path))

    async def _ask(self, question: str, archives: Iterable[Source]) -> Result:
        origin = reading.origin(self._mounts, archives)._replace(on_read=self._ledger.read)
        answer = await self._reader.gather("members", {"question": question}, origin)
        return Result(json.loads(answer.body), notes=answer.notes)
