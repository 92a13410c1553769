"""Keeps the logs that a script has listed open, so that a rotation meanwhile loses none of them."""

import os
import weakref
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from llmbox.notes import Note
from llmbox.reader.client import Opened, Supply
from llmbox.sources.source import Source

_MOST_HELD = 100  # for others, the script finds a rotated file again by its first line


class Listed:
    def __init__(self) -> None:
        self._held: dict[str, Opened] = {}
        weakref.finalize(self, _close, self._held)

    def holding(self, supply: Supply) -> Supply:
        async def files() -> AsyncGenerator[Sequence[Opened | Note], None]:
            async with aclosing(supply.files):
                async for batch in supply.files:
                    for each in batch:
                        if isinstance(each, Opened) and not (each.inner or each.remote):
                            self._hold(each)
                    yield batch

        return supply._replace(files=files())

    def supply(self, path: str, source: Source) -> Supply:
        """The file that had that name when it was listed."""
        if held := self._held.get(path):
            return Supply.of(held)._replace(on_read=source.count, is_visible=source.is_visible)
        return source.supply([path], "file")

    async def after_script(self) -> str:
        _close(self._held)
        return ""

    def _hold(self, file: Opened) -> None:
        if old := self._held.pop(file.name, None):
            os.close(old.descriptor)
        if len(self._held) < _MOST_HELD and not file.wait_for_more:
            self._held[file.name] = Opened(file.name, os.dup(file.descriptor))


def _close(held: dict[str, Opened]) -> None:
    while held:
        os.close(held.popitem()[1].descriptor)
