"""Folders as a script sees them: listings and globs, without what is hidden."""

import os
import re
import stat
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import NamedTuple

from llmbox.errors import CallError
from llmbox.notes import Tally, Topic
from llmbox.sources import globs
from llmbox.sources.mounts import disk
from llmbox.sources.mounts.disk import Walker
from llmbox.sources.mounts.mounts import Hidden, Mounts, PathRefusal, Place
from llmbox.system.turns import Turns

MAX_ENTRIES = 1_000_000  # in one folder, or matching one glob
_MAX_ALTERNATIVES = 1000
LEADING_OUT = Topic("skipped links that lead outside the mounts, or nowhere")
_UNLISTED = Topic("skipped folders that cannot be listed")
HIDDEN = Topic("skipped hidden files or folders", kind="remark")
_ARCHIVE = re.compile(r"\.(zip|[jw]ar|tar|t[gx]z|tbz2?|tzst|tar\.[\w*]+)$", re.IGNORECASE)


class Entry(NamedTuple):
    path: str
    is_folder: bool
    is_link: bool = False
    leads_out: bool = False
    place: Place | None = None  # if it need not be checked again
    inner: str = ""  # what is left of the path or glob, if this is an archive on its way

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


async def entries(mounts: Mounts, folder: str) -> AsyncIterator[Entry]:
    """In no order. A folder above the mounts seems to hold only the way to them."""
    with Walker() as walker:
        async for entry in Walk(mounts, walker).entries(Entry(folder, is_folder=True)):
            yield entry


def look_up(mounts: Mounts, path: str) -> Entry | None:
    """None if there is nothing there that a script may see."""
    with suppress(PathRefusal, OSError):
        place = mounts.locate(path)
        return Entry(place.path, stat.S_ISDIR(disk.status(place).st_mode))
    return None


def archive_above(mounts: Mounts, path: str) -> Entry | None:
    """The file that a path goes on through, as though it were a folder."""
    try:
        disk.status(place := mounts.locate(path))
    except NotADirectoryError:
        above = place.path
        while not (entry := look_up(mounts, above)) and above != "/":
            above = os.path.dirname(above)
        if entry and not entry.is_folder:
            return entry._replace(inner=place.path[len(above) + 1 :])
    except (PathRefusal, OSError):
        pass
    return None


async def glob(mounts: Mounts, pattern: str, skipped: Tally | None = None) -> list[Entry]:
    """`*`, `?`, `[a-z]`, `{a,b}` and `**`. As in a shell, wildcards skip names with a dot first."""
    try:
        alternatives = globs.alternatives(pattern, _MAX_ALTERNATIVES)
    except ValueError as error:
        raise CallError("E2BIG", f"E2BIG: the pattern cannot be used: {error}") from None
    found: dict[tuple[str, str], Entry] = {}
    with Walker() as walker:
        walk = Walk(mounts, walker, skipped)
        for alternative in alternatives:
            async for entry in walk.matches(alternative):
                if entry.is_folder or entry.inner or alternative[-1:] != "/":
                    found[entry.path, entry.inner] = entry
                    require_few(len(found), pattern)
    return [found[path] for path in sorted(found)]


def require_few(count: int, what: str) -> None:
    if count > MAX_ENTRIES:
        message = (
            f"E2BIG: '{what}' has over {MAX_ENTRIES:,} entries. Take some at a time, by a glob"
        )
        raise CallError("E2BIG", message, path=what)


class Walk:
    """Lists one folder after another, while the deadline and Ctrl-C get their turns."""

    def __init__(
        self,
        mounts: Mounts,
        walker: Walker,
        skipped: Tally | None = None,
        counts_hidden: bool = False,
    ) -> None:
        self._skipped, self._counts_hidden = skipped or Tally(), counts_hidden
        self._mounts, self._walker, self._turns = mounts, walker, Turns()

    async def entries(self, folder: Entry) -> AsyncIterator[Entry]:
        mounts = self._mounts
        await self._turns.give_way()
        if not folder.place and (names := mounts.leading_to_mounts(mounts.absolute(folder.path))):
            for path in (os.path.join(mounts.absolute(folder.path), name) for name in names):
                if mounts.leading_to_mounts(path):
                    yield Entry(path, is_folder=True)
                elif entry := look_up(mounts, path):
                    yield entry
            return
        place = mounts.use(folder.place) if folder.place else mounts.locate(folder.path)
        child = mounts.inside(place)
        for found in self._walker.scan(place):
            if self._turns.is_due():
                await self._turns.give_way()
            if entry := self._entry(place, child, found):
                yield entry

    async def listed(self, folder: Entry) -> list[Entry]:
        found = []
        async for entry in self.entries(folder):
            found.append(entry)
            require_few(len(found), folder.path)
        return found

    async def matches(self, pattern: str) -> AsyncIterator[Entry]:
        """Of one without braces."""
        mounts, (plain, segments) = self._mounts, globs.split(pattern)
        start = mounts.absolute(plain := globs.unescape(plain))
        if not mounts.leading_to_mounts(start):
            mounts.locate(plain)  # a refusal says more than an empty list would
        entry = look_up(mounts, start) or (self._is_inside(start) and archive_above(mounts, start))
        if entry and (not segments or not entry.is_folder):
            inner = "/".join(filter(None, [globs.escape(entry.inner), *segments]))
            if not inner or _ARCHIVE.search(entry.path):
                yield entry._replace(inner=inner)
            return
        wanted = globs.Glob(segments, skips_dots=True)
        # A file is entered only by a segment that names an archive, and so never by * or **.
        doors = {index for index, each in enumerate(segments[:-1], 1) if _ARCHIVE.search(each)}
        pending = [(Entry(start, is_folder=True), wanted.start)] if segments else []
        while pending:
            folder, state = pending.pop()
            try:
                async for entry in self.entries(folder):
                    reached = wanted.step(state, entry.name, may_descend=not entry.is_link)
                    if entry.leads_out:
                        if wanted.is_match(reached):
                            self._skipped.add(LEADING_OUT, entry.path)
                        continue
                    if wanted.is_match(reached) and (entry.place or self._is_inside(entry.path)):
                        yield entry
                    if entry.is_folder and reached - {len(segments)}:
                        pending.append((entry, reached))
                    elif doors and (door := doors & reached) and _ARCHIVE.search(entry.path):
                        yield entry._replace(inner="/".join(segments[min(door) :]))
            except PermissionError:
                self._skipped.add(_UNLISTED, folder.path)
            except OSError:  # as in a shell, what is not there has no matches
                pass

    def _is_inside(self, path: str) -> bool:
        return not self._mounts.leading_to_mounts(path)

    def _entry(
        self, folder: Place, child: Callable[[str], Place], found: os.DirEntry[str]
    ) -> Entry | None:
        try:
            place = child(found.name)
            if not found.is_symlink():
                return Entry(place.path, found.is_dir(follow_symlinks=False), False, False, place)
            target = disk.status(self._mounts.locate(place.path))
            return Entry(place.path, stat.S_ISDIR(target.st_mode), is_link=True)
        except Hidden:
            if self._counts_hidden:
                self._skipped.add(HIDDEN)
            return None
        except (PathRefusal, OSError):
            return Entry(os.path.join(folder.path, found.name), False, is_link=True, leads_out=True)
