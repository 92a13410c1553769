"""The mounted buckets as a source."""

import re
from collections import deque
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress

from llmbox.errors import CallError
from llmbox.notes import Note, Tally, Topic
from llmbox.reader.client import Opened, Supply
from llmbox.sources.buckets.copies import Copies
from llmbox.sources.buckets.listing import Finder, Wanted
from llmbox.sources.buckets.names import Names, Object
from llmbox.sources.source import Source, Use

_FIRST_BATCH, _LARGEST_BATCH = 2, 32
_BATCH_BYTES = 32 << 20
_READ_IN_RANGES = re.compile(r"(?i)\.(parquet|pq|zip|xls[xm])$")
_UPLOAD_SECONDS = 86_400  # an upload in parts is dated by its start
_OLD = Topic("skipped objects that were last written before `since`", kind="remark")


class Buckets(Source):
    def __init__(self, names: Names, copies: Copies, count: Callable[[str, int], None]) -> None:
        self.names, self.copies, self._count = names, copies, count
        self.finder = Finder(copies.client, names)

    @property
    def common_start(self) -> str:
        return f"{self.names.only_folder}/" if self.names.only_folder else ""

    def claims(self, name: str) -> bool:
        return self.names.claims(name)

    def is_local(self, name: str) -> bool:
        return False

    def count(self, name: str, size: int) -> None:
        self._count(name, size)

    def is_visible(self, path: str) -> bool:
        with suppress(CallError):
            return not self.names.why_hidden(self.names.within_mounts(path))
        return False

    def supply(self, names: list[str], use: Use, since: float | None = None) -> Supply:
        async def files() -> AsyncGenerator[Sequence[Opened | Note], None]:
            for name in names:
                skipped, wanted = Tally(), list[Wanted]()
                async for each in self.finder.expand(name, use, skipped):
                    if since is not None and _is_older(each.object, since):
                        skipped.add(_OLD, each.object.name)
                    else:
                        wanted.append(each)
                async for batch in self._batches(wanted, is_glance=False):
                    yield batch
                if notes := skipped.take():
                    yield notes

        return Supply(files(), self.count, self.is_visible)

    def supply_these(self, wanted: Sequence[Wanted], is_glance: bool = False) -> Supply:
        """For a glance, nothing is fetched ahead."""
        return Supply(self._batches(wanted, is_glance), self.count, self.is_visible)

    async def _batches(
        self, wanted: Sequence[Wanted], is_glance: bool
    ) -> AsyncGenerator[Sequence[Opened | Note], None]:
        """They grow, so that a loop that ends early costs little. The next is fetched meanwhile."""

        def is_streamed(each: Wanted) -> bool:
            return not (is_glance or _READ_IN_RANGES.search(each.object.key))

        def begin(most: int) -> list[Wanted]:
            batch, room = list[Wanted](), _BATCH_BYTES
            while left and len(batch) < most and room > 0:
                batch.append(each := left.popleft())
                self.copies.begin(each.object, is_streamed(each))
                room -= each.object.size
            return batch

        left, most = deque(wanted), _FIRST_BATCH
        following = begin(most)
        while batch := following:
            following = begin(most := min(2 * most, _LARGEST_BATCH))
            files, held = list[Opened](), []
            try:
                for each in batch:
                    opened, spool = await self.copies.opened(each.object, is_streamed(each))
                    files.append(opened._replace(found=each.found, inner=each.inner))
                    held.append(spool)
            except CallError:
                if files:
                    yield files
                raise
            yield files


def _is_older(each: Object, since: float) -> bool:
    """S3 gives whole seconds."""
    return each.mtime + (_UPLOAD_SECONDS if "-" in each.etag else 1) <= since
