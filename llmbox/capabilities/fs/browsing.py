"""The functions that say what is there. The reader answers for the inside of an archive."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from llmbox.errors import CallError
from llmbox.notes import Note, Tally
from llmbox.reader.client import Reader
from llmbox.reader.job import Question
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sources.jobs import MatchingMembers, MemberNames, MemberStatus
from llmbox.sources.mounts import disk, expanding, listing
from llmbox.sources.mounts.disk import Walker
from llmbox.sources.mounts.expanding import Wanted
from llmbox.sources.mounts.mounts import Mounts, PathRefusal
from llmbox.sources.mounts.source import MountedFiles

T = TypeVar("T")


class Browsing:
    def __init__(self, mounts: Mounts, files: MountedFiles, reader: Reader) -> None:
        self._mounts, self._files, self._reader = mounts, files, reader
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
        with disk.node_errors(path), Walker() as walker:
            try:
                found = await listing.Walk(self._mounts, walker).listed(listing.Entry(path, True))
            except NotADirectoryError:
                if stat.S_ISREG(
                    self._status(source := expanding.named(self._mounts, path)).st_mode
                ):
                    names, notes = await self._ask(MemberNames(), [source])
                    return Result(names, notes=notes)
                raise
        return Result(sorted(each.name for each in found))

    async def _glob(self, call: Call) -> Result:
        pattern, skipped = call.argument("pattern", str), Tally()
        with disk.node_errors(pattern):
            found = await listing.glob(self._mounts, pattern, skipped)
        paths, notes = [each.path for each in found if not each.inner], skipped.take()
        if archives := [Wanted(e.path, "matched", e.place, e.inner) for e in found if e.inner]:
            inside, more = await self._ask(MatchingMembers(), archives)
            members = (
                path for path, is_folder in inside.items() if is_folder or pattern[-1] != "/"
            )
            paths, notes = sorted({*paths, *members}), [*notes, *more]
        return Result(paths, notes=notes)

    async def _stat(self, call: Call) -> Result:
        path = call.argument("path", str)
        with disk.node_errors(path):
            try:
                found = disk.status(self._mounts.locate(path))
            except NotADirectoryError:
                return await self._stat_member(expanding.named(self._mounts, path))
        kind = {"isFile": stat.S_ISREG(found.st_mode), "isDirectory": stat.S_ISDIR(found.st_mode)}
        return Result({"size": found.st_size, "mtime": found.st_mtime_ns // 10**6, **kind})

    async def _stat_member(self, source: Wanted) -> Result:
        file, _ = await self._ask(MemberStatus(), [source])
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
                    return Result(
                        bool(await self._stat_member(expanding.named(self._mounts, path)))
                    )
                raise
        except (PathRefusal, OSError):
            return Result(False)
        return Result(True)

    def _status(self, source: Wanted) -> os.stat_result:
        return disk.status(self._mounts.locate(source.path))

    async def _ask(self, question: Question[T], archives: Iterable[Wanted]) -> tuple[T, list[Note]]:
        return await self._reader.ask(question, self._files.supply_these(archives))
