"""The tables that scripts made of large logs, so that a later query need not parse those again."""

import os
from collections.abc import Collection
from contextlib import aclosing
from typing import NamedTuple

from llmbox.notes import Note
from llmbox.reader.client import Opened
from llmbox.sources.source import Source
from llmbox.sources.spool import Spool

_WORTH_KEEPING = 1 << 20  # bytes of logs
_MOST_KEPT = 4


class Version(NamedTuple):
    """Of one file. It differs once the file has changed."""

    name: str
    inner: str
    size: int
    stamp: tuple[int, int, int]


Key = tuple[tuple[Version, ...], str]  # the files, and what chose among their entries


class Kept(NamedTuple):
    spool: Spool
    names: Collection[str] | None  # that it was made for. None is all
    notes: list[Note]

    def has(self, names: Collection[str] | None) -> bool:
        return self.names is None or (names is not None and {*names} <= {*self.names})


class KeptLogs:
    """One session's."""

    def __init__(self) -> None:
        self._kept: dict[Key, Kept] = {}

    def get(self, key: Key | None) -> Kept | None:
        return self._kept.get(key) if key else None

    def put(self, key: Key, kept: Kept) -> None:
        """One that is dropped is closed once no query is using it."""
        self._kept.pop(key, None)
        self._kept[key] = kept
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]

    def close(self) -> None:
        while self._kept:
            self._kept.popitem()[1].spool.close()


async def key_of(source: Source, names: list[str], options: str) -> Key | None:
    """None if the files are small, are still arriving, or would have to be fetched."""
    if not all(map(source.is_local, names)):
        return None
    versions = []
    async with aclosing(source.supply(names, "all").files) as batches:
        async for batch in batches:
            for file in (each for each in batch if isinstance(each, Opened)):
                if file.wait_for_more:
                    return None
                status = os.fstat(file.descriptor)
                stamp = status.st_dev, status.st_ino, status.st_ctime_ns
                versions.append(Version(file.name, file.inner, status.st_size, stamp))
    is_large = sum(each.size for each in versions) >= _WORTH_KEEPING
    return (tuple(versions), options) if is_large else None
