"""The mounts as a source: it opens checked files for the reader."""

import functools
import os
import re
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing, suppress
from dataclasses import replace

from llmbox.errors import CallError
from llmbox.notes import Note, Tally
from llmbox.reader.client import Opened, Reader, Supply
from llmbox.reader.report import unsearched
from llmbox.sources.file_kinds import COMPANIONS, SQLITE, unrotated
from llmbox.sources.mounts import disk, expanding, listing
from llmbox.sources.mounts.disk import Walker
from llmbox.sources.mounts.expanding import Expansion, Wanted
from llmbox.sources.mounts.mounts import Mounts, Place
from llmbox.sources.source import Source, Use

_FIRST_BATCH, _LARGEST_BATCH = 8, 100


class MountedFiles(Source):
    def __init__(
        self, mounts: Mounts, reader: Reader, count: Callable[[str, int], None] = lambda *_: None
    ) -> None:
        self._mounts, self._reader, self._count = mounts, reader, count
        self._unnoted = mounts.unnoted()
        self._inside = functools.lru_cache(64)(self._children_of)

    @property
    def common_start(self) -> str:
        return self._mounts.usual_start

    def claims(self, name: str) -> bool:
        return not re.match(r"[A-Za-z][\w+.-]+://", name)

    def supply(self, names: list[str], use: Use, since: float | None = None) -> Supply:
        if use == "file":
            return self.supply_these([expanding.named(self._mounts, each) for each in names])
        found = Expansion(self._mounts, self._reader, use)
        return self._supply(found.expand(names), found.skipped, use)

    def supply_these(self, wanted: Iterable[Wanted]) -> Supply:
        async def each_of_them() -> AsyncGenerator[Wanted, None]:
            for each in wanted:
                yield each

        return self._supply(each_of_them(), Tally(), "file")

    def note_cursor(self) -> None:
        self._mounts.footprint.follows_rotations = True

    async def rotations(self, names: list[str]) -> list[str]:
        """The paths of the rotated copies of some files, other than those that are among them."""
        expansion = Expansion(self._unnoted, self._reader, "all")
        paths, found = {each.path async for each in expansion.expand(names)}, list[str]()
        for folder in {os.path.dirname(each) for each in paths}:
            with suppress(CallError, OSError):
                async for entry in listing.entries(self._unnoted, folder):
                    original = os.path.join(folder, unrotated(entry.name))
                    if original in paths and entry.path not in paths and not entry.is_folder:
                        found.append(entry.path)
        return found

    def count(self, name: str, size: int) -> None:
        self._count(name, size)

    def is_visible(self, path: str) -> bool:
        """The rules hold for the members of an archive as they would if it were unpacked."""
        try:
            folder, name = os.path.split(path)
            return bool(self._inside(folder)(name))
        except CallError:
            with suppress(CallError):  # it can be revealed though its folder is not
                return bool(self._unnoted.locate(path))
        return False

    def _children_of(self, folder: str) -> Callable[[str], Place]:
        return self._unnoted.inside(self._unnoted.locate(folder))

    def _supply(self, found: AsyncGenerator[Wanted, None], skipped: Tally, use: Use) -> Supply:
        self._inside.cache_clear()
        return Supply(self._batches(found, skipped, use), self.count, self.is_visible)

    async def _batches(
        self, found: AsyncGenerator[Wanted, None], skipped: Tally, use: Use
    ) -> AsyncGenerator[list[Opened | Note], None]:
        batch: list[Opened | Note] = []
        descriptors: list[int] = []
        size, failure = _FIRST_BATCH, None
        try:
            try:
                with Walker() as walker:
                    async with aclosing(found):
                        async for wanted in found:
                            batch.append(self._open(walker, wanted, use, descriptors))
                            if len(batch) == size or len(descriptors) >= _LARGEST_BATCH:
                                yield batch
                                batch, size = [], min(2 * size, _LARGEST_BATCH)
                                _close(descriptors)
            except CallError as error:
                failure = error
            if batch := batch + ([] if failure else [*skipped.take()]):
                yield batch
        finally:
            _close(descriptors)
        if failure:
            raise failure

    def _open(
        self, walker: Walker, wanted: Wanted, use: Use, descriptors: list[int]
    ) -> Opened | Note:
        """In a search, only a file that was named must open."""
        mounts = self._mounts
        try:
            place = mounts.use(wanted.place) if wanted.place else mounts.locate(wanted.path)
            try:
                descriptors.append(descriptor := walker.open_file(place))
            except OSError as error:
                raise disk.node_error(wanted.path, error) from error
        except CallError as error:
            if wanted.found == "named" or use not in ("search", "all"):
                raise
            return unsearched(error)
        companions = _open_companions(walker, place, descriptors) if use == "tables" else {}
        return Opened(place.path, descriptor, wanted.found, wanted.inner, companions=companions)


def _open_companions(walker: Walker, place: Place, descriptors: list[int]) -> dict[str, int]:
    """They count as part of a SQLite database, even where it is mounted alone."""
    found = {}
    with disk.node_errors(place.path):
        is_database = os.pread(descriptors[-1], len(SQLITE), 0) == SQLITE
    for ending in COMPANIONS if is_database else ():
        with disk.node_errors(place.path + ending), suppress(FileNotFoundError):
            descriptors.append(walker.open_file(replace(place, real=place.real + ending)))
            found[ending] = descriptors[-1]
    return found


def _close(descriptors: list[int]) -> None:
    while descriptors:
        os.close(descriptors.pop())
