"""What outlives a question: the model, the conversation, and whatever capabilities keep going.

The one-shot command, the chat, `serve` and the Python API each hold one, and begin runs in it.
"""

import os
from typing import TYPE_CHECKING

from llmbox.capabilities.protocol import Lifetime
from llmbox.effects.gate import Person
from llmbox.errors import UsageError
from llmbox.history import store
from llmbox.history.record import INTERRUPTED, Record
from llmbox.redaction.vault import Vault
from llmbox.runs.options import Options
from llmbox.runs.run import Run
from llmbox.system import temporary

if TYPE_CHECKING:
    from llmbox.providers.model import Model


class Session:
    def __init__(self, options: Options, can_chart: bool = True) -> None:
        self.options, self.can_chart = options, can_chart
        self.folder = os.getcwd()
        temporary.remove_abandoned()
        self.lifetime, self.vault = Lifetime(), Vault()
        self.problems: list[str] = []  # found after the last run had ended
        self.earlier: Record | None = None  # the run that the next question continues
        self._model: Model | None = None
        if options.past.resume is not None:
            self.resume(options.past.resume)
        elif options.past.continue_last:
            self.earlier = store.latest_conversation(self.folder)

    async def aclose(self) -> None:
        await self.lifetime.closing.aclose()
        if self._model:
            await self._model.aclose()

    @property
    def model(self) -> "Model":
        """Chosen at first use: a script that is run with no model must not need one."""
        from llmbox.providers.model import Model

        self._model = self._model or Model(self.options.choice)
        return self._model

    async def use_model(self, model: "Model") -> None:
        old, self._model = self._model, model
        if old and old is not model:
            await old.aclose()

    def begin(
        self, person: Person | None, options: Options | None = None, is_last: bool = False
    ) -> Run:
        """Enter it, then ask one question or run one script."""
        return Run(self, person, options or self.options, is_last)

    async def check(self, options: Options | None = None) -> Run:
        """Opens the grants and does nothing, so that a bad one is found before any question."""
        async with self.begin(None, options) as run:
            return run

    def resume(self, start_of_id: str) -> None:
        record = store.load(start_of_id)
        if not record.messages:
            raise UsageError(f"Run {record.id} had no model, so it has no conversation to resume.")
        self.earlier = record

    def follow(self, record: Record) -> None:
        """Unless the provider rejected the question, which would then be sent again and again."""
        if record.messages and (record.rounds or record.error in (None, INTERRUPTED)):
            self.earlier = record
