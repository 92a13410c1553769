"""Keeps a run's record, and stores it whenever a kill would otherwise lose something."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from llmbox.effects.ledger import Ledger
from llmbox.history import store, unfinished
from llmbox.history.patience import pauses
from llmbox.history.record import Record
from llmbox.outcomes import Round
from llmbox.providers.protocol import Message
from llmbox.redaction.redactor import Redactor

if TYPE_CHECKING:
    from llmbox.agent.conversation import Conversation

_QUICK_PAUSES = (0.02,) * 3


class Recorder:
    def __init__(
        self, folder: str, ledger: Ledger, keeps_history: bool, complain: Callable[[str], None]
    ) -> None:
        self.record = Record(folder=folder)
        self.conversation: Conversation | None = None
        self.script: str | None = None  # that is running, and has had no effect yet
        self._ledger, self._keeps_history, self._complain = ledger, keeps_history, complain
        self._is_storing = self._is_patient = True
        self._before_effects = asyncio.Lock()
        self._going = ExitStack()

    def update(self, **changes: Any) -> None:
        self.record = replace(self.record, **changes)

    async def add(self, played: Round) -> None:
        self.update(rounds=(*self.record.rounds, played))
        with self._going:
            await self._store(self._up_to_date())

    async def before_effect(self) -> None:
        """So that the history has a script that changed something, even after `kill -9`."""
        async with self._before_effects:
            await self._store_script()

    async def finish(self, take_effects: Callable[[], Sequence[str]], in_a_hurry: bool) -> None:
        if self.conversation:
            self.conversation.break_off(take_effects())
        with self._going:
            if self.record.rounds or self.conversation:
                self._is_patient &= not in_a_hurry
                if locked := await self._store(self._up_to_date()):
                    self._complain(f"This run was not recorded. {locked}")

    async def _store_script(self) -> None:
        script, self.script = self.script, None
        if script is None or not self._keeps_history:
            return
        with suppress(OSError):  # the store will say what is wrong with the folder
            self._going.enter_context(unfinished.going(self.record.id))
        record = self._up_to_date()
        if self.conversation:
            told = Message("user", self.conversation.wording.interruption(()))
            record = replace(record, messages=(*record.messages, told))
        await self._store(replace(record, rounds=(*record.rounds, Round(script, "", None))))

    def _up_to_date(self) -> Record:
        self.update(receipt=self._ledger.listed())
        if conversation := self.conversation:
            self.update(files_read=tuple(sorted(self._ledger.files_read)))
            self.update(messages=tuple(conversation.messages), context_tokens=conversation.tokens)
            self.update(system=conversation.system)
        return self.record

    async def _store(self, record: Record) -> store.Locked | None:
        """Once it has waited for a lock in vain, it only makes a few quick attempts."""
        record = redacted(record, self._ledger.redactor) if self._keeps_history else record
        waits = pauses(store.file()) if self._is_patient else iter(_QUICK_PAUSES)
        while self._is_storing:
            try:
                store.save(record, self._keeps_history)
                break
            except store.Locked as locked:
                if (pause := next(waits, None)) is None:
                    self._is_patient = False
                    return locked
                await asyncio.sleep(pause)
            except store.StoreError as error:
                self._is_storing = False
                self._complain(f"This run was not recorded. {error}")
        return None


def redacted(record: Record, redactor: Redactor) -> Record:
    """As it may be stored, or put in a report."""
    told = (
        "prompt",
        "rounds",
        "answer",
        "error",
        "receipt",
        "files_read",
        "citations",
        "untraced",
        "charts",
    )
    changes: dict[str, Any] = {name: redactor.within(getattr(record, name)) for name in told}
    if record.messages:
        from llmbox.agent import conversation

        changes["messages"] = conversation.redacted(record.messages, redactor)
    return replace(record, **changes)
