"""The calls behind {cursor}: where each file was left, what is new, and how far a script got."""

import json
from collections.abc import AsyncGenerator, Callable

from llmbox.capabilities.fs.reads import source_names
from llmbox.effects.ledger import Ledger
from llmbox.errors import CallError
from llmbox.formats.marks import Mark
from llmbox.history.state import MAX_KEY, Cursors
from llmbox.mounts import reading, sources
from llmbox.mounts.mounts import Mounts
from llmbox.notes import Note
from llmbox.reader.client import Reader, with_inputs
from llmbox.sandbox.capability import Call, Method, Result

_MAX_MARKS_MB, _MAX_CURSORS = 4, 50


class Following:
    def __init__(
        self, mounts: Mounts, reader: Reader, ledger: Ledger, cursors: Callable[[], Cursors]
    ) -> None:
        self._mounts, self._reader, self._ledger, self._cursors = mounts, reader, ledger, cursors
        self.methods: dict[str, Method] = {
            "fs.resume": self._resume,
            "fs.newLines": self._new_lines,
            "fs.advance": self._advance,
        }

    def _resume(self, call: Call) -> AsyncGenerator[Result, None]:
        cursors = self._cursors()
        cursors.was_used = True
        found = sources.Sources(self._mounts, self._reader, folders=True, ignored=True)
        origin = reading.origin(self._mounts, found.expand(source_names(call)), found.skipped)
        marks = json.dumps(cursors.saved.get(call.argument("cursor", str), [])).encode()
        arguments = self._options(call) | {"probe": False, "start": self._mounts.usual_start}
        return self._reader.stream("resume", arguments, with_inputs([marks], origin))

    def _new_lines(self, call: Call) -> AsyncGenerator[Result, None]:
        origin = reading.one(self._mounts, call.argument("path", str))
        arguments = self._options(call) | {"mark": call.argument("mark", dict)}
        return self._reader.stream(
            "new_lines", arguments, origin._replace(on_read=self._ledger.read)
        )

    def _options(self, call: Call) -> dict[str, object]:
        encoding = call.optional("encoding", str)
        return {"options": {"encoding": encoding, "max_memory": self._reader.max_memory}}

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
