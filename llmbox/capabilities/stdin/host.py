from collections.abc import AsyncGenerator, Sequence
from pathlib import Path

from llmbox.capabilities.protocol import Needs, Scope
from llmbox.capabilities.stdin.replay import Replay
from llmbox.effects import excerpts
from llmbox.effects.evidence import Citation, Mention
from llmbox.formats.content import PIECE_SIZE
from llmbox.reader.calls import job_for
from llmbox.reader.client import Origin, Supply
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sandbox.sandbox import READING_DECLARATIONS
from llmbox.system.threads import in_thread

_METHODS = [f"stdin.{each}" for each in ("read", "pieces", "lines", "rows", "logHeads", "logLines")]


class StandardInput:
    folder = Path(__file__).parent

    def __init__(self, replay: Replay, scope: Scope) -> None:
        self._replay, self._ledger, self._reader = replay, scope.gate.ledger, scope.reader
        self._used = False
        scope.declarations.append(READING_DECLARATIONS.read_text("utf-8"))
        scope.checkers.append(self._check)
        self.methods: dict[str, Method] = dict.fromkeys(_METHODS, self._stream)

    @property
    def description(self) -> str:
        return (self.folder / "api.d.ts").read_text("utf-8")

    def forget_use(self) -> None:
        self._used = False

    def needs(self) -> Needs:
        return Needs(notes=["It reads standard input."] * self._used)

    def _stream(self, call: Call) -> AsyncGenerator[Result, None]:
        self._used = True
        job, arguments = job_for(call, self._reader.max_memory)
        origin = Origin(self._pieces(is_counted=job != "log_heads"))
        return self._reader.stream(job, arguments | {"piped": self._piped}, origin)

    @property
    def _piped(self) -> dict[str, object]:
        return {"name": "stdin", "size": self._replay.size}

    async def _check(self, mentions: Sequence[Mention]) -> dict[Mention, Citation]:
        ours = [each for each in mentions if each.path in ("stdin", "<stdin>")]
        if not (ours and "<stdin>" in self._ledger.files_read):
            return {x: Citation(x.path, x.line, problem="this run did not read it") for x in ours}
        origin, lines = Origin(self._pieces(is_counted=False)), (each.line for each in ours)
        redactor = self._ledger.redactor
        cited = await excerpts.cite(
            self._reader, origin, "stdin", lines, redactor, piped=self._piped
        )
        return {each: cited[each.line] for each in ours}

    async def _pieces(self, is_counted: bool) -> Supply:
        offset = 0

        def read_on() -> bytes:
            return self._replay.read_at(offset, PIECE_SIZE)

        while piece := await in_thread(read_on):
            offset += len(piece)
            self._ledger.read("<stdin>", len(piece) * is_counted)
            yield piece
