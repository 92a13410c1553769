"""Keeps a run's receipt up to date with what its programs write."""

import asyncio
from collections.abc import Callable
from contextlib import closing

from llmbox.capabilities.proc.report import Report
from llmbox.capabilities.proc.watch import Watch
from llmbox.jail.layout import Layout


class LeftOver:
    """The watches of jobs that outlived their run. The next run takes them on."""

    def __init__(self) -> None:
        self.watches: list[Watch] = []

    async def aclose(self) -> None:
        while self.watches:
            with closing(watch := self.watches.pop()):
                await watch.compare()


class Writes:
    def __init__(self, report: Report, left_over: LeftOver) -> None:
        self.report, self._left_over = report, left_over
        self._watches, left_over.watches = left_over.watches, []
        for watch in self._watches:
            watch.report_to(report)
        self._one_at_a_time = asyncio.Lock()

    async def watch(
        self, layout: Layout, is_protected: Callable[[str], bool], ending: asyncio.Event
    ) -> None:
        """From before a program starts, until `ending` is set."""
        if layout.writable_tops:
            self.report.changes.expect()
            await self.catch_up()
            async with self._one_at_a_time:
                tops = {each.path: each.named for each in layout.writable_tops}
                watch = next((each for each in self._watches if each.tops == tops), None)
                watch = watch or await self._begin(Watch(layout, is_protected, self.report))
                watch.endings.append(ending)

    async def catch_up(self) -> None:
        """It goes on if the script is killed, as a change is found only once."""
        if self._watches:
            await asyncio.shield(self._compare())

    async def aclose(self) -> None:
        await self.catch_up()
        self._left_over.watches += self._watches
        self._watches = []

    async def _begin(self, watch: Watch) -> Watch:
        try:
            await watch.begin()
        except BaseException:
            watch.close()
            raise
        self._watches.append(watch)
        return watch

    async def _compare(self) -> None:
        async with self._one_at_a_time:
            for watch in [*self._watches]:
                watch.endings = [each for each in watch.endings if not each.is_set()]
                await watch.compare()
                if not watch.endings:
                    self._watches.remove(watch)
                    watch.close()
