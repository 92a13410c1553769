"""Grants in, a sandbox with their capabilities out: for a run's own agent, or for a subagent."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from llmbox.capabilities.protocol import Capability, Scope
from llmbox.charts.host import HINT, Charts
from llmbox.config.options import Limits, LoopOptions
from llmbox.logs import TIMES
from llmbox.redaction.redactor import Redactor
from llmbox.runs.grants import Grants, hints
from llmbox.sandbox.capability import Api
from llmbox.sandbox.sandbox import Sandbox

if TYPE_CHECKING:
    from llmbox.agent.prompt import Wording


@dataclass(frozen=True)
class Assembly:
    scope: Scope
    capabilities: list[Capability]
    sandbox: Sandbox
    can_chart: bool

    @classmethod
    async def open(
        cls, grants: Grants, limits: Limits, scope: Scope, charts: Charts | None = None
    ) -> Self:
        """Whether or not it succeeds, `scope.own` has what must be closed."""
        async with scope.session.opening:
            opened = [each for grant in grants.each if (each := await grant.open(scope))]
        scope.opened.extend(opened)
        ledger = scope.gate.ledger
        apis: list[Api] = [*opened, charts] if charts else [*opened]
        missing = hints(scope.hints) | ({} if charts else HINT)
        sandbox = Sandbox(
            apis,
            [*scope.libraries, TIMES],
            limits,
            missing,
            ledger.denied,
            ledger.noted,
            scope.afterwords,
        )
        return cls(scope, opened, scope.own.hold(sandbox), charts is not None)

    def wording(self, options: LoopOptions, small: bool, role: str | None = None) -> "Wording":
        from llmbox.agent.prompt import Wording

        shared = "".join(dict.fromkeys(self.scope.declarations))
        mode = self.scope.gate.mode
        return Wording(self.capabilities, shared, small, options, mode, role, self.can_chart)

    @property
    def redactor(self) -> Redactor:
        return self.scope.gate.ledger.redactor

    def reminders(self) -> str:
        return "\n".join(filter(None, (each() for each in self.scope.reminders)))

    async def preview(self, question: str, with_listings: bool) -> str:
        parts = [await each(question, with_listings) for each in self.scope.previews]
        return "\n\n".join(filter(None, parts))
