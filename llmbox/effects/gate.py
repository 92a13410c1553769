"""The one gate that every effect passes: whatever changes something outside the sandbox."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol

from llmbox.config.options import Mode
from llmbox.effects.ledger import Ledger
from llmbox.effects.receipt import SKIPPED, Effect
from llmbox.notes import Note
from llmbox.sandbox.capability import Call, Clock, Refusal, Result
from llmbox.system.wording import cut

Detail = Callable[[], str | Awaitable[str]]

_MAX_RECENT = 20
_REFUSING = {
    "plan": "this is plan mode, which only reads. Put it in the plan",
    "no effects": "this agent only reads. Say in your answer what should be done",
}


class Person(Protocol):
    def tell(self, news: str) -> None: ...

    def show_skipped(self, effect: Effect) -> None: ...

    async def approves(self, effect: Effect, area: str | None) -> bool:
        """`area` is the one folder or host that it touches, if there is one."""

    async def trusts(self, host: str, url: str) -> bool:
        """Whether a script may contact a host. With no terminal to ask on, it may."""


class Gate:
    """`before_effect` is called for each one that is let through."""

    def __init__(
        self,
        ledger: Ledger,
        mode: Mode,
        person: Person | None,
        before_effect: Callable[[], Awaitable[None]],
    ) -> None:
        self._before_effect = before_effect
        self.ledger = ledger
        self.mode = mode
        self._person = person
        self._one_at_a_time = asyncio.Lock()
        self._recent: list[str] = []
        self._unlisted = 0
        self._parent: Gate | None = None

    def for_subagent(self, effects: bool) -> "Gate":
        """It asks the same person, in turn with the others, and what happens is known here too."""
        allowed = effects and self.mode not in _REFUSING
        gate = Gate(
            self.ledger, self.mode if allowed else "no effects", self._person, self._before_effect
        )
        gate._one_at_a_time, gate._parent = self._one_at_a_time, self
        return gate

    def tell(self, news: str) -> None:
        if self._person:
            self._person.tell(self.ledger.mask(news))

    async def admits(
        self, call: Call, action: str, target: str, detail: Detail, area: str | None = None
    ) -> bool:
        """False in a dry run. A no is a Refusal. `detail` is worked out only if it will be seen."""
        if self.mode == "go":
            await self._before_effect()
            return True
        if self.mode in _REFUSING:
            raise _refusal(action, target, _REFUSING[self.mode])
        shown = text if isinstance(text := detail(), str) else await text
        effect = Effect(action, self.ledger.mask(target), await self.ledger.mask.long(shown))
        if self.mode == "dry run":
            self.ledger.add(SKIPPED, effect)
            if self._person:
                self._person.show_skipped(effect)
            return False
        with call.clock.stopped():
            async with self._one_at_a_time:
                if self._person and await self._person.approves(effect, area):
                    await self._before_effect()
                    return True
        raise _refusal(action, target, "the user said no. Do not try another way round")

    async def trusts(self, clock: Clock, host: str, url: str, answers: dict[str, bool]) -> bool:
        """The person is asked once for each host, however many requests are waiting."""
        if self._person and host not in answers:
            with clock.stopped():
                async with self._one_at_a_time:
                    if host not in answers:
                        answers[host] = await self._person.trusts(host, self.ledger.mask(url))
        return answers.get(host, True)

    def happened(self, action: str, target: str) -> None:
        if self._parent:
            self._parent.happened(action, target)
        if len(self._recent) < _MAX_RECENT:
            self._recent.append(cut(self.ledger.mask(f"{action} {target}"), 500))
        else:
            self._unlisted += 1

    def take_recent(self) -> list[str]:
        """A line for each effect since this was last called."""
        lines = self._recent + ([f"and {self._unlisted:,} more"] if self._unlisted else [])
        self._recent, self._unlisted = [], 0
        return lines


def not_done(action: str, target: str) -> Result:
    return Result(
        notes=[Note(f"this is a dry run, so this was not done: {action} {target}", "remark")]
    )


def _refusal(action: str, target: str, reason: str) -> Refusal:
    return Refusal(target, reason, f"{action} {target}")
