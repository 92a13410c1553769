"""Opens checked files for the reader."""

import functools
import os
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

from llmbox.errors import CallError
from llmbox.formats.account import unsearched
from llmbox.formats.signatures import COMPANIONS, SQLITE
from llmbox.mounts import disk, sources
from llmbox.mounts.cursor import Cursor
from llmbox.mounts.mounts import Mounts, Place
from llmbox.mounts.sources import Source
from llmbox.notes import Tally
from llmbox.reader.client import Files, Origin, Reader, Supply

_FIRST_BATCH, _LARGEST_BATCH = 8, 100


def origin(
    mounts: Mounts,
    found: AsyncGenerator[Source, None] | Iterable[Source],
    skipped: Tally | None = None,
    may_skip: bool = False,
    for_tables: bool = False,
) -> Origin:
    """With `may_skip`, only a file that was named must open."""
    listed = found if isinstance(found, AsyncGenerator) else _each(found)
    open_one = functools.partial(_open, mounts, may_skip, for_tables)
    return Origin(_supply(listed, skipped or Tally(), open_one), None, _visibility(mounts))


def one(mounts: Mounts, path: str) -> Origin:
    return origin(mounts, [sources.named(mounts, path)])


async def start_of(mounts: Mounts, reader: Reader, path: str, size: int) -> tuple[str, list[str]]:
    """At least `size` bytes of its text, if it has as many, and the warnings."""
    found = await reader.gather("start", {"size": size}, one(mounts, path))
    return found.body.decode(errors="replace"), [each.text for each in found.notes]


async def _supply(
    found: AsyncGenerator[Source, None],
    skipped: Tally,
    open_one: Callable[[Cursor, Source, list[int]], dict[str, Any]],
) -> Supply:
    """A failure comes after the files before it."""
    entries: list[dict[str, Any]] = []
    opened: list[int] = []
    size, failure = _FIRST_BATCH, None
    try:
        try:
            with Cursor() as cursor:
                async with aclosing(found):
                    async for source in found:
                        entries.append(open_one(cursor, source, opened))
                        if len(entries) == size or len(opened) >= _LARGEST_BATCH:
                            yield Files(entries, opened)
                            entries, size = [], min(2 * size, _LARGEST_BATCH)
                            _close(opened)
        except CallError as error:
            failure = error
        if entries := entries + [{"note": each} for each in skipped.take() if not failure]:
            yield Files(entries, opened)
    finally:
        _close(opened)
    if failure:
        raise failure


def _open(
    mounts: Mounts,
    may_skip: bool,
    for_tables: bool,
    cursor: Cursor,
    source: Source,
    opened: list[int],
) -> dict[str, Any]:
    try:
        place = mounts.use(source.place) if source.place else mounts.locate(source.path)
        try:
            opened.append(cursor.open_file(place))
        except OSError as error:
            raise disk.node_error(source.path, error) from error
    except CallError as error:
        if source.found == "named" or not may_skip:
            raise
        return {"note": unsearched(error)}
    entry = {"name": place.path, "found": source.found, "inner": source.inner}
    companions = _open_companions(cursor, place, opened) if for_tables else []
    return entry | {"group": source.group, "companions": companions}


def _open_companions(cursor: Cursor, place: Place, opened: list[int]) -> list[str]:
    """They count as part of a SQLite database, even where it is mounted alone."""
    endings = []
    with disk.node_errors(place.path):
        is_database = os.pread(opened[-1], len(SQLITE), 0) == SQLITE
    for ending in COMPANIONS if is_database else ():
        with disk.node_errors(place.path + ending), suppress(FileNotFoundError):
            opened.append(cursor.open_file(replace(place, real=place.real + ending)))
            endings.append(ending)
    return endings


def _close(descriptors: list[int]) -> None:
    while descriptors:
        os.close(descriptors.pop())


async def _each(found: Iterable[Source]) -> AsyncGenerator[Source, None]:
    for source in found:
        yield source


def _visibility(mounts: Mounts) -> Callable[[str], bool]:
    """The rules hold for the members of an archive as they would if it were unpacked."""
    unnoted = mounts.unnoted()

    @functools.lru_cache(64)
    def inside(folder: str) -> Callable[[str], Place]:
        return unnoted.inside(unnoted.locate(folder))

    def is_visible(path: str) -> bool:
        try:
            folder, name = os.path.split(path)
            return bool(inside(folder)(name))
        except CallError:
            with suppress(CallError):  # it can be revealed though its folder is not
                return bool(unnoted.locate(path))
        return False

    return is_visible
