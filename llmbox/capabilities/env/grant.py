from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

from llmbox.capabilities.protocol import Capability, Flag, Scope, Traits
from llmbox.config.variables import Secrets, Variable

_ENV = Flag(
    "--env", "Grant an environment variable.", "VAR", Variable.parse, parse_pair=Variable.parse
)


@dataclass(frozen=True)
class VariablesGrant:
    TRAITS: ClassVar = Traits({"env": "--env VAR"}, parts=("env",))

    env: Annotated[tuple[Variable, ...], _ENV] = ()

    def describe(self) -> dict[str, str]:
        return {"Variables": ", ".join(map(str, self.env))}

    def for_subagent(self, parts: frozenset[str], effects: bool) -> Self:
        return self if "env" in parts else type(self)()

    async def open(self, scope: Scope) -> Capability | None:
        if not self.env and scope.own.get(Secrets) is None:
            return None
        from llmbox.capabilities.env.host import Environment

        return Environment(self.env, scope)


GRANT = VariablesGrant
