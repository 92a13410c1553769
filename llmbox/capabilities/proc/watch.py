"""Finds what programs wrote in one set of mounts, by comparing the mounts before and after."""

import asyncio
import os
from collections.abc import Callable, Iterator
from itertools import islice

from llmbox.capabilities.proc.report import Report
from llmbox.capabilities.proc.snapshot import Change, Snapshot
from llmbox.jail.layout import Layout, Masked
from llmbox.system.threads import in_thread, iterate_in_thread

_BATCH = 2000
_MAX_NAMED = 10
_MAX_LINKS = 100
_UNSEEN = "a program left folders that cannot be checked for what it wrote"
_RUNS_LATER = (
    "while a program ran, files were made or changed that the user's own tools may run, outside"
    " the sandbox. Check or remove"
)


class Watch:
    """Programs that overlap share one, so that no change is counted twice."""

    def __init__(self, layout: Layout, is_protected: Callable[[str], bool], report: Report) -> None:
        self.tops = {each.path: each.named for each in layout.writable_tops}
        self.endings: list[asyncio.Event] = []  # of its programs
        self._is_protected = is_protected
        self._links: dict[str, str] = {}  # where a protected link leads, and the link
        skipped = {e.path for e in layout.entries if isinstance(e, Masked) or not e.writable}
        self._descriptors = {e.path: os.dup(e.descriptor) for e in layout.writable_tops}
        self._snapshots = [Snapshot(*each, skipped) for each in self._descriptors.items()]
        self.report_to(report)

    def report_to(self, report: Report) -> None:
        self.report = report
        self._listed = report.ledger.written()

    async def begin(self) -> None:
        await in_thread(lambda: sum(1 for _ in self._changes()))

    async def compare(self) -> None:
        ledger = self.report.ledger
        by_scripts = {path for path, *_ in ledger.written() - self._listed}
        unseen, protected = _Names(), _Names()
        async for batch in iterate_in_thread(self._batches()):
            for change, runs_as in batch:
                path = self._named(change.path)
                if runs_as:
                    protected.add(self._named(runs_as))
                if change.action == "unseen":
                    unseen.add(path)
                elif ledger.mask(path) not in by_scripts:
                    ledger.wrote(change.action, path, change.size)
                    self.report.changes.add(path)
        self.report_to(self.report)
        for words, names in ((_UNSEEN, unseen), (_RUNS_LATER, protected)):
            if names.text():  # at the end, which is what a clipped output keeps
                self.report.warn(f"{words}: {names.text()}")

    def close(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.popitem()[1])

    def _changes(self) -> Iterator[Change]:
        for change in (each for snapshot in self._snapshots for each in snapshot.update()):
            if change.is_link and len(self._links) < _MAX_LINKS and self._is_protected(change.path):
                self._links[os.path.realpath(change.path)] = change.path
            yield change

    def _batches(self) -> Iterator[list[tuple[Change, str | None]]]:
        judged = ((each, self._runs_as(each)) for each in self._changes())
        while batch := list(islice(judged, _BATCH)):
            yield batch

    def _runs_as(self, change: Change) -> str | None:
        """The .git or .envrc that it is part of, or that leads to it."""
        if change.action == "remove":
            return None
        if not self._is_protected(path := change.path):
            leading = (e for to, e in self._links.items() if f"{path}/".startswith(f"{to}/"))
            return next(leading, None)
        while self._is_protected(parent := os.path.dirname(path)):
            path = parent
        return path

    def _named(self, real: str) -> str:
        holding = (top for top in self.tops if f"{real}/".startswith(f"{top}/"))
        top = max(holding, key=len, default=None)
        return real if top is None else self.tops[top] + real[len(top) :]


class _Names:
    """The shallowest few, since those are the likeliest to be run."""

    def __init__(self) -> None:
        self._kept: list[str] = []
        self._has_more = False

    def add(self, path: str) -> None:
        if path not in self._kept:
            ranked = sorted([*self._kept, path], key=lambda each: (each.count("/"), each))
            self._kept = ranked[:_MAX_NAMED]
            self._has_more |= len(ranked) > _MAX_NAMED

    def text(self) -> str:
        return ", ".join(self._kept) + (", and more" if self._has_more else "")
