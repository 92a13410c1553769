"""The calls behind {cursor}: where each file was left, what is new, and how far a script got."""

import json
from collections.abc import AsyncGenerator, Callable

from llmbox.errors import CallError
from llmbox.history.state import MAX_KEY, Cursors
from llmbox.logs.jobs import Heads, NewLines, Resume
from llmbox.logs.marks import Mark
from llmbox.notes import Note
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

    def _resume(self, call: Call) -> AsyncGenerator[Result, None]:
        cursors = self._cursors()
        cursors.was_used = True
        marks = Mark.all_of(cursors.saved.get(call.argument("cursor", str), []))
        heads = Heads(call.optional("encoding", str), self._files.common_start)
        supply = self._files.supply(source_names(call), "all")._replace(on_read=None)
        return self._reader.stream(Resume(heads, marks), supply)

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
        unkept = f"there is no --state, so the cursor {name!r} gave every line, and will again."
        return Result(notes=[] if cursors.is_kept else [Note(unkept)])
