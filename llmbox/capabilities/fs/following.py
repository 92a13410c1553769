"""The calls behind {cursor}: where each file was left, what is new, and how far a script got."""

import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING

from llmbox.errors import CallError
from llmbox.history.state import MAX_KEY, Cursors
from llmbox.logs.jobs import Heads, NewLines, Resume
from llmbox.logs.marks import Mark
from llmbox.reader.client import Reader
from llmbox.reading.host import source_names
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sources.mounts.source import MountedFiles
from llmbox.sources.mounts.spec import BUCKET
from llmbox.sources.source import Source

if TYPE_CHECKING:
    from llmbox.capabilities.fs.buckets import BucketCalls

_MAX_MARKS_MB, _MAX_CURSORS = 48, 50


class Following:
    def __init__(
        self,
        files: MountedFiles,
        source: Source,
        buckets: "BucketCalls | None",
        reader: Reader,
        cursors: Callable[[], Cursors],
    ) -> None:
        """`source` has both the files and the buckets."""
        self._files, self._source, self._buckets = files, source, buckets
        self._reader, self._cursors = reader, cursors
        self.methods: dict[str, Method] = {
            "fs.resume": self._resume,
            "fs.newLines": self._new_lines,
            "fs.advance": self._advance,
        }

    async def _resume(self, call: Call) -> AsyncGenerator[Result, None]:
        cursors, names = self._cursors(), source_names(call)
        if not cursors.is_kept:
            advice = "Add --state FILE, or leave out {cursor}"
            raise CallError(
                "EINVAL", f"EINVAL: a cursor needs a file to keep its place in. {advice}"
            )
        cursors.was_used = True
        marks = Mark.all_of(cursors.saved.get(call.argument("cursor", str), []))
        heads = Heads(call.optional("encoding", str), self._source.common_start)
        local = [*filter(self._source.is_local, names)]
        of_objects = [each for each in marks if each.path.startswith(BUCKET)]
        of_files = [each for each in marks if not each.path.startswith(BUCKET)]
        streams = [self._resume_files(local, of_files, heads)] if local else []
        if self._buckets and (remote := [x for x in names if not self._source.is_local(x)]):
            streams.append(self._buckets.resume(remote, of_objects, heads))
        for stream in streams:
            async with aclosing(stream):
                async for result in stream:
                    yield result

    async def _resume_files(
        self, names: list[str], marks: list[Mark], heads: Heads
    ) -> AsyncGenerator[Result, None]:
        self._files.note_cursor()
        unnamed = await self._files.rotations(names) if marks else []
        supply = self._files.supply(names + unnamed, "all")._replace(on_read=None)
        async with aclosing(self._reader.stream(Resume(heads, marks, unnamed), supply)) as results:
            async for result in results:
                yield result

    def _new_lines(self, call: Call) -> AsyncGenerator[Result, None]:
        [mark] = Mark.all_of([call.argument("mark", dict)])
        supply = self._source.supply([call.argument("path", str)], "file")
        return self._reader.stream(NewLines(call.optional("encoding", str), mark), supply)

    async def _advance(self, call: Call) -> Result:
        """A script calls this as it ends well."""
        cursors, name = self._cursors(), call.argument("cursor", str)
        count = len({name, *cursors.saved, *cursors.reached})
        if len(call.body) > _MAX_MARKS_MB << 20 or len(name) > MAX_KEY or count > _MAX_CURSORS:
            limits = f"{_MAX_CURSORS} cursors, each over about 100,000 files"
            raise CallError("E2BIG", f"E2BIG: a state can hold {limits}")
        cursors.reached[name] = [each._asdict() for each in Mark.all_of(json.loads(call.body))]
        return Result()
