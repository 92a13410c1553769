"""Sends each of a script's calls to the local mounts or to the buckets, by the name that it has."""

import json
from collections.abc import AsyncGenerator, Awaitable, Sequence
from contextlib import aclosing, suppress
from itertools import groupby

from llmbox.capabilities.protocol import Scope
from llmbox.errors import CallError
from llmbox.logs.jobs import Heads, ResumeObjects
from llmbox.logs.marks import MISSES, Mark
from llmbox.notes import Note, Tally
from llmbox.preview.buckets import preview
from llmbox.reader.client import Opened, Reader, Supply
from llmbox.reading.host import Readers
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sources.buckets.listing import Wanted
from llmbox.sources.buckets.names import Address, Names, Prefix
from llmbox.sources.buckets.opening import OpenBuckets
from llmbox.sources.buckets.source import Buckets
from llmbox.sources.jobs import MatchingMembers, MemberNames, MemberStatus
from llmbox.sources.mounts.mounts import Mounts, PathRefusal
from llmbox.sources.mounts.source import MountedFiles
from llmbox.sources.source import Source, Use

Results = AsyncGenerator[Result, None]


class FilesAndBuckets(Source):
    def __init__(self, files: MountedFiles, buckets: Buckets) -> None:
        self._files, self._buckets = files, buckets

    @property
    def common_start(self) -> str:
        return self._buckets.common_start or self._files.common_start

    def claims(self, name: str) -> bool:
        return self._of(name).claims(name)

    def is_local(self, name: str) -> bool:
        return self._of(name).is_local(name)

    def count(self, name: str, size: int) -> None:
        self._of(name).count(name, size)

    def is_visible(self, path: str) -> bool:
        return self._of(path).is_visible(path)

    def supply(self, names: list[str], use: Use, since: float | None = None) -> Supply:
        async def files() -> AsyncGenerator[Sequence[Opened | Note], None]:
            for source, some in groupby(names, self._of):
                async with aclosing(source.supply([*some], use, since).files) as batches:
                    async for batch in batches:
                        yield batch

        return Supply(files(), self.count, self.is_visible)

    def _of(self, name: str) -> Source:
        return self._buckets if self._buckets.claims(name) else self._files


class BucketCalls:
    """Those that do not simply read a source."""

    def __init__(self, buckets: Buckets, reader: Reader) -> None:
        self._buckets, self._reader = buckets, reader
        self._names, self._finder = buckets.names, buckets.finder

    def before(self, local: dict[str, Method], readers: Readers) -> dict[str, Method]:
        """Methods that take the names in buckets, and leave the rest to the `local` ones."""
        own: dict[str, Method] = {
            "fs.read": readers.read,
            "fs.bytes": readers.bytes,
            "fs.resolve": self._resolve,
            "fs.list": self._list,
            "fs.glob": self._glob,
            "fs.stat": self._stat,
            "fs.exists": self._exists,
        }

        def either(call: Call) -> Awaitable[Result] | Results:
            name = call.optional("pattern", str) or call.optional("path", str) or "."
            return (own if self._buckets.claims(name) else local)[call.method](call)

        return dict.fromkeys(own, either)

    async def resume(self, names: list[str], marks: list[Mark], heads: Heads) -> Results:
        """An object that was read to its end, and has not changed, is not fetched again."""
        old, skipped, listed = {each.path: each for each in marks}, Tally(), dict[str, Wanted]()
        for name in names:
            listed |= {x.object.name: x async for x in self._finder.expand(name, "all", skipped)}
        done = {
            name: mark._replace(misses=0)
            for name, mark in old.items()
            if mark.is_done and name in listed and mark.inode == listed[name].object.version
        }
        gone = (x for name, x in old.items() if name not in listed and x.misses < MISSES)
        kept = [*done.values(), *(each._replace(misses=each.misses + 1) for each in gone)]
        body = json.dumps([each._asdict() for each in kept])
        yield Result(body=body, notes=skipped.take(), kind="marks")
        news = {name: each for name, each in listed.items() if name not in done}
        job = ResumeObjects(heads, {name: old[name] for name in news if name in old})
        supply = self._buckets.supply_these([*news.values()])._replace(on_read=None)
        async with aclosing(self._reader.stream(job, supply)) as results:
            async for result in results:
                yield result

    async def _resolve(self, call: Call) -> Result:
        return Result(self._names.within_mounts(call.argument("path", str)).name)

    async def _list(self, call: Call) -> Result:
        path = call.optional("path", str) or "."
        if only := self._only_object(path):
            return Result([only.key.rpartition("/")[2]])
        if file := await self._finder.file(address := self._names.locate(path)):
            members, notes = await self._reader.ask(MemberNames(), self._glance([file]))
            return Result(members, notes=notes)
        objects, folders = await self._finder.inside(address, Tally(), by_folder=True)
        if not (objects or folders or await self._finder.is_folder(address)):
            raise _missing(address)
        keys = {*folders, *(each.key for each in objects)}
        return Result(sorted(each.rpartition("/")[2] for each in keys))

    async def _glob(self, call: Call) -> Result:
        pattern, skipped = call.argument("pattern", str), Tally()
        found, folders = await self._finder.glob(address := self._names.locate(pattern), skipped)
        paths = dict.fromkeys((address.at(each).name for each in folders), True)
        paths |= {each.object.name: False for each in found if not each.inner}
        notes = skipped.take()
        if archives := [each for each in found if each.inner]:
            inside, more = await self._reader.ask(MatchingMembers(), self._glance(archives))
            paths, notes = paths | inside, [*notes, *more]
        wanted = (path for path, is_folder in paths.items() if is_folder or pattern[-1] != "/")
        return Result(sorted(wanted), notes=notes)

    async def _stat(self, call: Call) -> Result:
        address = self._names.locate(call.argument("path", str))
        found: tuple[int, float] | None = None
        if file := await self._finder.file(address):
            found = file.object.size, file.object.mtime
            if file.inner:
                found, _ = await self._reader.ask(MemberStatus(), self._glance([file]))
        elif not await self._finder.is_folder(address):
            raise _missing(address)
        size, mtime = found or (0, 0)
        kind = {"isFile": bool(found), "isDirectory": not found}
        return Result({"size": size, "mtime": int(mtime * 1000), **kind})

    async def _exists(self, call: Call) -> Result:
        """A failure to find out is not a no."""
        try:
            with suppress(PathRefusal):
                return Result(bool(await self._stat(call)))
        except CallError as error:
            if error.code != "ENOENT":
                raise
        return Result(False)

    def _only_object(self, path: str) -> Address | None:
        """If that is the folder of the one object that is mounted."""
        mount = self._names.mounts[0]
        is_its_folder = mount.is_object and path in (".", "./") and self._names.only_folder
        return self._names.locate(mount.name) if is_its_folder else None

    def _glance(self, wanted: list[Wanted]) -> Supply:
        return self._buckets.supply_these(wanted, is_glance=True)


def _missing(address: Address) -> CallError:
    name = address.name
    return CallError("ENOENT", f"ENOENT: there is no such object or folder as '{name}'", path=name)


def buckets_for(prefixes: Sequence[Prefix], local: Mounts, scope: Scope) -> Buckets:
    names, ledger = Names(prefixes, local.rules, takes_relative=not local.all), scope.gate.ledger
    buckets = Buckets(names, scope.session.one(OpenBuckets).copies, ledger.read)

    async def after_script() -> str:
        buckets.finder.forget()
        return ""

    async def first_look(question: str, with_listings: bool) -> str:
        try:
            return await preview(buckets, scope.reader, question, ledger.redactor, with_listings)
        finally:
            buckets.finder.forget()

    scope.afterwords.append(after_script)
    scope.previews.append(first_look)
    return buckets
