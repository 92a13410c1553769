"""What a session has fetched. A small object comes whole, and a large one range by range."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from llmbox.errors import no_room
from llmbox.reader.client import Opened
from llmbox.reader.job import Remote
from llmbox.reader.ranges import BLOCK
from llmbox.sources.buckets.names import Object
from llmbox.sources.shelf import SMALL, Shelf
from llmbox.sources.spool import Spool

if TYPE_CHECKING:
    from llmbox.sources.buckets.client import Client

T = TypeVar("T")

MAX_KEPT_GB = 20
_MOST_SPARSE = 100  # each holds a descriptor
_CHUNK, _MOST_AHEAD = SMALL // BLOCK, 4 * SMALL // BLOCK  # in blocks
_WHAT = "a copy of an object"


class Copies:
    """One session's. Past its limit it starts afresh, though a copy that is being read lives on."""

    def __init__(self, client: "Client") -> None:
        self.client = client
        self._whole: dict[Object, asyncio.Task[Callable[[], Spool]]] = {}
        self._sparse: dict[Object, _Sparse] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._shelf, self._size = Shelf(_WHAT), 0

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._whole, self._sparse = {}, {}
        self.client.close()

    def begin(self, wanted: Object, is_streamed: bool) -> None:
        """Starts on what is sure to be needed. `is_streamed` if it is read from end to end."""
        if wanted in self._whole and not _has_failed(self._whole[wanted]):
            return
        if wanted not in self._sparse and wanted.size <= (SMALL if is_streamed else BLOCK):
            self._whole[wanted] = self.spawn(self._fetch_whole(wanted))
            return
        self._whole.pop(wanted, None)
        sparse = self._sparse.pop(wanted) if wanted in self._sparse else _Sparse(wanted, self)
        self._sparse[wanted] = sparse  # the latest last
        sparse.request(range(_CHUNK if is_streamed else 1))
        if len(self._sparse) > _MOST_SPARSE:
            del self._sparse[next(iter(self._sparse))]

    async def opened(self, wanted: Object, is_streamed: bool) -> tuple[Opened, Spool]:
        """With the spool, which must be held until the reader has been handed it."""
        self.begin(wanted, is_streamed)
        remote = Remote(wanted.version, wanted.name, mtime=wanted.mtime)
        if sparse := self._sparse.get(wanted):
            return Opened(
                wanted.name, sparse.spool.descriptor, remote=remote, fill=sparse.fill
            ), sparse.spool
        spool = (await asyncio.shield(self._whole[wanted]))()
        return Opened(wanted.name, spool.descriptor, remote=remote), spool

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """It outlasts whoever wanted it, so that nothing is fetched twice."""
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(_has_failed)  # or asyncio would complain of a failure unseen
        return task

    async def fetch(self, wanted: Object, start: int, stop: int) -> bytes:
        data = await self.client.read(wanted, start, stop) if stop else b""
        if self._size + len(data) > MAX_KEPT_GB << 30:
            self._whole, self._sparse, self._shelf, self._size = {}, {}, Shelf(_WHAT), 0
        self._size += len(data)
        return data

    async def _fetch_whole(self, wanted: Object) -> Callable[[], Spool]:
        data = await self.fetch(wanted, 0, wanted.size)
        return self._shelf.put(data)


class _Sparse:
    """A file of the object's size, with holes where nothing has been fetched."""

    def __init__(self, wanted: Object, copies: Copies) -> None:
        self._object, self._copies, self.spool = wanted, copies, Spool(_WHAT)
        os.ftruncate(self.spool.descriptor, wanted.size)
        self._blocks: dict[int, asyncio.Task[None]] = {}
        self._run = range(0)  # of blocks that were read one after another

    async def fill(self, first: int, last: int) -> None:
        """The longer that reading has gone on in order, the further it is fetched ahead."""
        last = min(last, self._object.size // BLOCK)
        is_in_order = self._run.start <= first <= self._run.stop
        self._run = range(self._run.start if is_in_order else first, last + 1)
        ahead = min(_MOST_AHEAD, first - self._run.start) // 2 * 2
        self.request(range(first, last + 1))
        if last + 1 + ahead // 2 not in self._blocks:
            self.request(range(last + 1, last + 1 + ahead))
        for task in {self._blocks[each] for each in range(first, last + 1) if each in self._blocks}:
            await asyncio.shield(task)

    def request(self, blocks: range) -> None:
        runs: list[list[int]] = []
        for block in range(blocks.start, min(blocks.stop, -(-self._object.size // BLOCK))):
            if block in self._blocks and not _has_failed(self._blocks[block]):
                continue
            if runs and runs[-1][-1] == block - 1 and len(runs[-1]) < _CHUNK:
                runs[-1].append(block)
            else:
                runs.append([block])
        for run in runs:
            self._blocks |= dict.fromkeys(run, self._copies.spawn(self._fetch(run[0], run[-1] + 1)))

    async def _fetch(self, first: int, stop: int) -> None:
        at, end = first * BLOCK, min(stop * BLOCK, self._object.size)
        rest = memoryview(await self._copies.fetch(self._object, at, end))
        try:
            while rest:
                rest = rest[os.pwrite(self.spool.descriptor, rest, end - len(rest)) :]
        except OSError as error:
            raise no_room(_WHAT, error) from error


def _has_failed(task: asyncio.Task[Any]) -> bool:
    return task.done() and (task.cancelled() or task.exception() is not None)
