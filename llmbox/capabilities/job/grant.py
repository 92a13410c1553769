import os
import re
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self

from llmbox.capabilities.protocol import Capability, Flag, Scope, Traits
from llmbox.errors import UsageError


class Argument(NamedTuple):
    name: str
    value: str

    @classmethod
    def parse(cls, given: str) -> Self:
        name, equals, value = given.partition("=")
        if not (equals and re.fullmatch(r"[A-Za-z_][\w-]*", name, re.ASCII)):
            raise UsageError("--arg takes a name and a value, as in: --arg threshold=5")
        return cls(name, value)

    def __str__(self) -> str:
        return f"{self.name}={self.value}"


_ARG = Flag(
    "--arg",
    "Give scripts args.NAME.",
    "NAME=VALUE",
    Argument.parse,
    parse_pair=lambda name, value: Argument.parse(f"{name}={value}"),
)
_STATUS = Flag("--exit-status", "End with the status that the script gives to process.exit.")
_STATE = Flag(
    "--state",
    "Keep the store and cursors between runs.",
    "FILE",
    os.fspath,
    takes_paths=True,
    repeats=False,
)


@dataclass(frozen=True)
class JobGrant:
    TRAITS: ClassVar = Traits()

    args: Annotated[tuple[Argument, ...], _ARG] = ()
    exit_status: Annotated[bool, _STATUS] = False
    state: Annotated[str | None, _STATE] = None

    def describe(self) -> dict[str, str]:
        return {"Arguments": ", ".join(map(str, self.args)), "State": self.state or ""}

    def for_subagent(self, parts: frozenset[str], effects: bool) -> Self:
        return type(self)(self.args)

    async def open(self, scope: Scope) -> Capability | None:
        from llmbox.capabilities.job.host import Job

        job = Job(self.args, self.exit_status, scope)
        if self.state is not None:
            await job.keep_in(self.state)
        return job


GRANT = JobGrant
