import os
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

from llmbox.capabilities.protocol import Capability, Flag, Scope, Traits

_OUT = Flag(
    "--out",
    "Make rows the answer: in a .csv, .tsv, .ndjson, .xlsx or .parquet file, or on stdout.",
    "FILE|csv|ndjson",
    os.fspath,
    takes_paths=True,
    repeats=False,
    takes_true=True,
)


@dataclass(frozen=True)
class OutGrant:
    TRAITS: ClassVar = Traits({"output": "--out FILE"})

    out: Annotated[str | bool | None, _OUT] = None  # True keeps the rows for a Python program

    def describe(self) -> dict[str, str]:
        return {"Output": self.out if isinstance(self.out, str) else ""}

    def for_subagent(self, parts: frozenset[str], effects: bool) -> Self:
        return type(self)()

    async def open(self, scope: Scope) -> Capability | None:
        if self.out is None:
            return None
        from llmbox.capabilities.out.host import Out

        return Out(self.out if isinstance(self.out, str) else None, scope)


GRANT = OutGrant
