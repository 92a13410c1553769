from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from llmbox.capabilities.fs.browsing import Browsing
from llmbox.capabilities.fs.citing import Citing
from llmbox.capabilities.fs.following import Following
from llmbox.capabilities.fs.narrowing import narrowest
from llmbox.capabilities.fs.shortcuts import Shortcuts
from llmbox.capabilities.fs.writing import Writing
from llmbox.capabilities.protocol import Needs, Scope
from llmbox.capabilities.readers import changes_of, queries_of, readers_for
from llmbox.history.state import Cursors
from llmbox.preview.files import preview
from llmbox.sandbox.capability import Method
from llmbox.sources.mounts.mounts import Footprint, Mounts
from llmbox.sources.mounts.opening import OpenMounts
from llmbox.sources.mounts.rules import Rules
from llmbox.sources.mounts.source import MountedFiles
from llmbox.sources.mounts.spec import MountSpec
from llmbox.sources.source import Source

if TYPE_CHECKING:
    from llmbox.sources.buckets.names import Prefix


class Files:
    folder = Path(__file__).parent

    def __init__(
        self,
        specs: Sequence[MountSpec],
        prefixes: Sequence["Prefix"],
        hide: Sequence[str],
        reveal: Sequence[str],
        scope: Scope,
    ) -> None:
        """`specs` are the local mounts, and `prefixes` the buckets, which have been opened."""
        self._granted, self._ledger = (specs, hide, reveal), scope.gate.ledger
        self.mounts = scope.own.hold(_view(specs, hide, reveal, scope))
        changes = changes_of(scope)
        self._reader = scope.reader
        self._reader.warm()
        files = MountedFiles(self.mounts, self._reader, self._ledger.read)
        source: Source = files
        self._buckets = calls = None
        if prefixes:
            from llmbox.capabilities.fs.buckets import BucketCalls, FilesAndBuckets, buckets_for

            self._buckets = buckets = buckets_for(prefixes, self.mounts, scope)
            source, calls = FilesAndBuckets(files, buckets), BucketCalls(buckets, self._reader)
        readers = readers_for("fs", source, scope)
        self._writing = Writing(self.mounts, scope.gate, changes, self._reader, queries_of(scope))
        scope.previews.extend([self._preview] if specs else [])
        scope.checkers.append(Citing(self.mounts, self._buckets, self._reader, self._ledger).check)
        cursors = partial(scope.own.one, Cursors, lambda: Cursors(None))
        self.methods: dict[str, Method] = {
            **readers.methods,
            **Shortcuts(self.mounts, readers, self._ledger).methods,
            **Browsing(self.mounts, files, self._reader).methods,
            **Following(files, source, calls, self._reader, cursors).methods,
            **self._writing.methods,
        }
        self.methods |= calls.before({**self.methods}, readers) if calls else {}

    @property
    def description(self) -> str:
        paths = ", ".join(dict.fromkeys(each.name for each in self.mounts.all))
        if self._buckets:
            names = ", ".join(filter(None, [paths, *(x.name for x in self._buckets.names.mounts)]))
            paths = f"{names}. In a bucket, read only what you need, by a narrow glob or since."
        text = (self.folder / "api.d.ts").read_text("utf-8")
        return text.replace("$paths", paths) + self._writing_part

    @property
    def _writing_part(self) -> str:
        read_only = {each.real for each in self.mounts.all if not each.writable}
        writable = ", ".join({x.name: x for x in self.mounts.all if x.real not in read_only})
        text = (self.folder / "writing.d.ts").read_text("utf-8")
        return writable and text.replace("$paths", writable)

    @property
    def brief(self) -> str:
        return (self.folder / "brief.d.ts").read_text("utf-8") + self._writing_part

    def forget_use(self) -> None:
        self.mounts.footprint = Footprint()
        if self._buckets:
            self._buckets.names.touched.clear()

    def needs(self) -> Needs:
        local, (_, hide, reveal) = narrowest(self.mounts, *self._granted), self._granted
        if not (self._buckets and (touched := self._buckets.names.touched)):
            return local

        def with_buckets(needs: Needs) -> Needs:
            own = cast(list[object], needs.grant.get("mounts", []))
            mounts = [*own, *sorted(x.name for x in touched)]
            other = needs.if_it_has and (needs.if_it_has[0], with_buckets(needs.if_it_has[1]))
            grant = {"mounts": mounts, "hide": hide, "reveal": reveal}
            return needs._replace(grant=grant, if_it_has=other)

        return with_buckets(local)

    async def _preview(self, question: str, with_listings: bool) -> str:
        return await preview(
            self.mounts, self._reader, question, self._ledger.redactor, with_listings
        )


def _view(
    specs: Sequence[MountSpec], hide: Sequence[str], reveal: Sequence[str], scope: Scope
) -> Mounts:
    if whole := scope.run.get(Mounts):  # a subagent has its parent's, in its own modes
        writable = {each.path for each in specs if each.writable}
        kept = [replace(x, writable=x.writable and x.given in writable) for x in whole.all]
        return Mounts(kept, whole.rules, whole.folder)
    rules = Rules(hide, reveal, scope.folder)
    opened = scope.session.one(OpenMounts, lambda: OpenMounts(scope.folder))
    mounts = [mount for each in specs for mount in opened.get(each, rules)]
    return scope.run.hold(Mounts(mounts, rules, scope.folder))
