"""The objects that a name, a glob or a folder stands for, with as little listing as will do."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, NamedTuple

from llmbox.errors import CallError
from llmbox.notes import Tally, Topic
from llmbox.reader.job import Found
from llmbox.sources import globs
from llmbox.sources.buckets.names import Address, Names, Object, is_plain
from llmbox.sources.file_kinds import HAS_PARTS
from llmbox.sources.mounts.listing import HIDDEN
from llmbox.sources.source import Use
from llmbox.sources.table_folders import is_marker, is_unfinished, require_plain_table, tables_among

if TYPE_CHECKING:
    from llmbox.sources.buckets.client import Client

MAX_LISTED = 1_000_000
_MAX_ALTERNATIVES = 1000
_ODD = Topic("skipped objects whose keys have .. or // in them")
_WILD = re.compile(r"[*?[{\\]")


class Wanted(NamedTuple):
    object: Object
    found: Found = "named"
    inner: str = ""  # a path or glob inside it


class Listing(NamedTuple):
    objects: list[Object]
    folders: list[str]  # their keys


class Finder:
    """It remembers what it has found, so a script sees each object as it was when first met."""

    def __init__(self, client: "Client", names: Names) -> None:
        self._client, self._names = client, names
        self._objects: dict[str, Object] = {}
        self._listings: dict[tuple[str, str, bool], Listing] = {}

    def forget(self) -> None:
        self._objects, self._listings = {}, {}

    async def look_up(self, address: Address) -> Object | None:
        mount = address.mount
        may_be_one = (address.key == mount.key) == mount.is_object
        is_new = may_be_one and address.name not in self._objects
        if is_new and (found := await self._client.look_up(mount.bucket, address.key)):
            self._objects[address.name] = found
        return self._objects.get(address.name)

    async def file(self, address: Address) -> Wanted | None:
        """An object, or something inside one."""
        for outer, inner in _splits(address):
            if found := await self.look_up(outer):
                return Wanted(found, inner=inner)
        return Wanted(found) if (found := await self.look_up(address)) else None

    async def is_folder(self, address: Address) -> bool:
        if address.mount.is_object or address.key == address.mount.key:
            return not address.mount.is_object
        pages = self._client.pages(address.mount.bucket, f"{address.key}/", False, size=1)
        return any(await anext(pages))

    async def inside(
        self, folder: Address, skipped: Tally, by_folder: bool, start: str = ""
    ) -> Listing:
        """What is visible in it, whose name begins with `start`."""
        if folder.mount.is_object:
            return Listing([], [])
        prefix = f"{folder.key}/{start}".removeprefix("/")
        if (key := (folder.mount.bucket, prefix, by_folder)) not in self._listings:
            self._listings[key] = await self._list(*key)
        objects, folders = self._listings[key]

        def is_shown(key: str) -> bool:
            if (
                topic := _ODD
                if not is_plain(key)
                else self._names.why_hidden(folder.at(key)) and HIDDEN
            ):
                skipped.add(topic, folder.at(key).name)
            return not topic

        return Listing([x for x in objects if is_shown(x.key)], [*filter(is_shown, folders)])

    async def expand(self, name: str, use: Use, skipped: Tally) -> AsyncIterator[Wanted]:
        """As mounts/expanding.py does for files."""
        address = self._names.locate(name)
        if (use == "file" or not re.search(r"[*?]", _outermost(address))) and (
            named := await self.file(address)
        ):
            is_marker_only = not (named.object.size or use in ("file", "files"))
            if not (is_marker_only and await self.is_folder(address)):  # some tools mark one so
                yield named
                return
        if is_glob := use != "file" and bool(_WILD.search(address.key[len(address.mount.key) :])):
            found = (await self.glob(address, skipped))[0]
            found = [x for x in found if not is_unfinished(x.object.name, name, use, skipped)]
        elif use in ("file", "files"):
            if await self.is_folder(address):
                raise CallError("EISDIR", f"EISDIR: '{name}' is a folder. Use a glob", path=name)
            found = []
        else:
            found = await self._in_folder(address, use, skipped)
        if not found and (is_glob or address.key != address.mount.key or address.mount.is_object):
            why = "".join(f"; it {each.text}" for each in skipped.take())
            fault = "no object matches" if is_glob else "there is no such object as"
            raise CallError("ENOENT", f"ENOENT: {fault} '{address.name}'{why}", path=name)
        for each in sorted(found, key=lambda each: globs.natural(each.object.key)):
            yield each

    async def glob(self, pattern: Address, skipped: Tally) -> tuple[list[Wanted], list[str]]:
        """The objects, and the keys of the folders."""
        mount, found, folders = pattern.mount, dict[Wanted, None](), dict[str, None]()
        top = mount.key
        if mount.is_object:
            own = await self.file(pattern)
            return [own._replace(found="matched")] if own else [], []

        async def descend(folder: Address, segments: list[str]) -> None:
            while len(segments) > 1 and not (
                _WILD.search(segments[0]) or HAS_PARTS.search(segments[0])
            ):
                folder, segments = (
                    folder.at(f"{folder.key}/{segments[0]}".lstrip("/")),
                    segments[1:],
                )
            is_deep = segments[0] == globs.ANY_DEPTH
            start = _WILD.split(segments[0])[0]
            listing = await self.inside(folder, skipped, not is_deep, start)
            matcher = globs.Glob(segments, skips_dots=True)
            for each in listing.objects:
                if (inner := _rest(matcher, segments, each.key[len(folder.key) :])) is not None:
                    found[Wanted(each, "matched", inner)] = None
            first = globs.Glob(segments[:1], skips_dots=True)
            deeper = [key for key in listing.folders if first.matches([key.rpartition("/")[2]])]
            if segments[1:]:
                await asyncio.gather(*(descend(folder.at(key), segments[1:]) for key in deeper))
            else:
                folders.update(dict.fromkeys(deeper))

        try:
            alternatives = globs.alternatives(
                pattern.key[len(top) :].lstrip("/"), _MAX_ALTERNATIVES
            )
        except ValueError as error:
            raise CallError("EINVAL", f"EINVAL: '{pattern.name}': {error}") from None
        plain = (each for each in alternatives if is_plain(globs.unescape(each)))
        await asyncio.gather(*(descend(pattern.at(top), each.split("/")) for each in plain))
        return [*found], [*folders]

    async def _in_folder(self, folder: Address, use: Use, skipped: Tally) -> list[Wanted]:
        objects = (await self.inside(folder, skipped, by_folder=False)).objects
        if use != "tables" or not objects:
            return [Wanted(each, "walked") for each in objects]
        require_plain_table(folder.name, [each.name for each in objects])
        by_name = {x.name: x for x in objects if not is_marker(x.name, folder.name)}
        return [Wanted(by_name[each], "matched") for each in tables_among([*by_name], folder.name)]

    async def _list(self, bucket: str, prefix: str, by_folder: bool) -> Listing:
        whole = Listing([], [])
        async for objects, folders in self._client.pages(bucket, prefix, by_folder):
            files = (each for each in objects if each.size or not each.key.endswith("/"))
            whole.objects.extend(self._objects.setdefault(each.name, each) for each in files)
            whole.folders.extend(folders)
            if len(whole.objects) + len(whole.folders) > MAX_LISTED:
                reason = f"has over {MAX_LISTED:,} objects. Name a narrower prefix or glob"
                raise CallError("E2BIG", f"E2BIG: 's3://{bucket}/{prefix}' {reason}")
        return whole


def _splits(address: Address) -> list[tuple[Address, str]]:
    """Each start of it that is named like an archive, a workbook or a database; and the rest."""
    names = address.key.split("/")
    least = max(1, len(globs.names_in(address.mount.key)))
    ends = (at for at in range(least, len(names)) if HAS_PARTS.search(names[at - 1]))
    return [(address.at("/".join(names[:at])), "/".join(names[at:])) for at in ends]


def _outermost(address: Address) -> str:
    return next((outer.key for outer, _ in _splits(address)), address.key)


def _rest(matcher: globs.Glob, segments: list[str], path: str) -> str | None:
    """ "" if the glob matches that object; or the part of the glob that goes on inside it."""
    state = matcher.start
    for name in globs.names_in(path):
        state = matcher.step(state, name)
    if matcher.is_match(state):
        return ""
    named = [at for at in state if at and segments[at - 1] != globs.ANY_DEPTH]
    return "/".join(segments[named[0] :]) if named and HAS_PARTS.search(path) else None
