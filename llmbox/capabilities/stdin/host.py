import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from llmbox.capabilities.protocol import Needs, Scope
from llmbox.capabilities.readers import readers_for
from llmbox.effects import excerpts
from llmbox.effects.evidence import Citation, Mention
from llmbox.errors import CallError
from llmbox.preview import descriptions
from llmbox.preview.jobs import SAMPLE_SIZE
from llmbox.preview.samples import Sample, Sampler
from llmbox.reader.client import Supply
from llmbox.sources.pipes import Pipe
from llmbox.sources.source import Source, Use

NAME, IN_THE_RECEIPT = "stdin", "<stdin>"
PATIENCE_SECONDS, SAMPLE_SECONDS = 0.1, 0.5  # of the preview
_PREVIEW_ROOM = 4000


class StandardInput(Source):
    """The capability, and the source that its readers draw on."""

    folder = Path(__file__).parent
    common_start = ""

    def __init__(self, pipe: Pipe, scope: Scope) -> None:
        self._pipe, self._ledger, self._reader = pipe, scope.gate.ledger, scope.reader
        self._used = False
        scope.checkers.append(self._check)
        scope.previews.append(self._preview)
        self.methods = readers_for(NAME, self, scope).methods

    @property
    def description(self) -> str:
        return (self.folder / "api.d.ts").read_text("utf-8")

    def forget_use(self) -> None:
        self._used = False

    def needs(self) -> Needs:
        return Needs(notes=["It reads standard input."] * self._used)

    def claims(self, name: str) -> bool:
        return name.partition("/")[0].lower() == NAME

    def supply(self, names: list[str], use: Use, since: float | None = None) -> Supply:
        self._used = True
        opened = [self._pipe.opened(NAME, inner=each.partition("/")[2]) for each in names]
        return Supply.of(*opened)._replace(on_read=self.count)

    def count(self, name: str, size: int) -> None:
        self._ledger.read(IN_THE_RECEIPT, size)

    def is_visible(self, path: str) -> bool:
        return True

    async def _check(self, mentions: Sequence[Mention]) -> dict[Mention, Citation]:
        ours = [each for each in mentions if each.path in (NAME, IN_THE_RECEIPT)]
        if not (ours and IN_THE_RECEIPT in self._ledger.files_read):
            return {x: Citation(x.path, x.line, problem="this run did not read it") for x in ours}
        supply, lines = Supply.of(self._pipe.opened(NAME)), (each.line for each in ours)
        cited = await excerpts.cite(self._reader, supply, NAME, lines, self._ledger.redactor)
        return {each: cited[each.line] for each in ours}

    async def _preview(self, question: str, with_listings: bool) -> str:
        """Of what has arrived. A pipe that is silent does not hold up the question."""
        pipe, redactor = self._pipe, self._ledger.redactor
        with suppress(TimeoutError, CallError):
            async with asyncio.timeout(SAMPLE_SECONDS):
                await pipe.take_ready(SAMPLE_SIZE + 1, PATIENCE_SECONDS)
        if not pipe.has_any:
            return ""
        sample = Sample(NAME, is_named=True, may_go_on=not pipe.has_ended)
        sampler = Sampler(
            lambda _: Supply.of(pipe.opened(NAME, waits=False)), self._reader, redactor
        )
        await sampler.fill([sample], SAMPLE_SECONDS)
        if not with_listings:
            return descriptions.heading(sample)
        return "\n\n".join(
            filter(None, descriptions.describe([sample], [], redactor, _PREVIEW_ROOM))
        )
