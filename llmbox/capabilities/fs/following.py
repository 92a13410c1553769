"""The calls behind {cursor}: where each file was left, what is new, and how far a script got."""

import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from llmbox.errors import CallError
from llmbox.history.state import MAX_KEY, Cursors
from llmbox.logs.jobs import Heads, NewLines, Resume
from llmbox.logs.marks import Mark
from llmbox.reader.client import Reader
from llmbox.reading.host import source_names
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sources.mounts.source import MountedFiles

_MAX_MARKS_MB, _MAX_CURSORS = 4, 50


class Following:
    def __init__(self, files: MountedFiles, reader: Reader, cursors: Callable[[], Cursors]) -> None:
        self._files, self._reader, self._cursors = files, reader, cursors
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
        heads = Heads(call.optional("encoding", str), self._files.common_start)
        unnamed = await self._files.rotations(names) if marks else []
        supply = self._files.supply(names + unnamed, "all")._replace(on_read=None)
        async with aclosing(self._reader.stream(Resume(heads, marks, unnamed), supply)) as results:
            async for result in results:
                yield result

    def _new_lines(self, call: Call) -> AsyncGenerator[Result, None]:
        [mark] = Mark.all_of([call.argument("mark", dict)])
        supply = self._files.supply([call.argument("path", str)], "file")
        return self._reader.stream(NewLines(call.optional("encoding", str), mark), supply)

    async def _advance(self, call: Call) -> Result:
        """A script calls this as it ends well."""
        cursors, name = self._cursors(), call.argument("cursor", str)
        count = len({name, *cursors.saved, *cursors.reached})
        if len(call.body) > _MAX_MARKS_MB << 20 or len(name) > MAX_KEY or count > _MAX_CURSORS:
            limits = f"{_MAX_CURSORS} cursors, each over about 10,000 files"
            raise CallError("E2BIG", f"E2BIG: a state can hold {limits}")
        cursors.reached[name] = [each._asdict() for each in Mark.all_of(json.loads(call.body))]
        return Result()
