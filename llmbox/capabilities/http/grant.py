from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

from llmbox.capabilities.http.receipt import REQUESTS
from llmbox.capabilities.protocol import Capability, Flag, Scope, Traits
from llmbox.config.variables import Secret

if TYPE_CHECKING:
    from llmbox.capabilities.http.hosts import HostRule


def _rule(text: str) -> "HostRule":
    from llmbox.capabilities.http.hosts import HostRule

    return HostRule.parse(text)


_ALLOW_HOST = Flag(
    "--allow-host",
    "Grant HTTP to these hosts only: GET and POST; with :ro, only GET; with :rw, any method."
    " *.example.com and @public work.",
    "HOST[:PORT][/PATH][:ro|:rw]",
    _rule,
)
_SECRET = Flag(
    "--secret",
    "Let scripts send a variable to a host, without seeing it.",
    "VAR@HOST[:PORT][:ro|:rw]",
    Secret.parse,
    parse_pair=Secret.parse,
)


@dataclass(frozen=True)
class HttpGrant:
    TRAITS: ClassVar = Traits({"http": "--http", "fetch": "--http"}, [REQUESTS], ["http"])

    http: Annotated[bool, Flag("--http", "Grant GET and POST to any host, internal ones too.")] = (
        False
    )
    allow_hosts: Annotated["tuple[HostRule, ...]", _ALLOW_HOST] = ()
    secrets: Annotated[tuple[Secret, ...], _SECRET] = ()

    @property
    def is_open(self) -> bool:
        return self.http and not self.allow_hosts

    def describe(self) -> dict[str, str]:
        hosts = "any host" if self.is_open else ", ".join(map(str, self.allow_hosts))
        return {"HTTP": hosts, "Secrets": ", ".join(map(str, self.secrets))}

    def for_subagent(self, parts: frozenset[str], effects: bool) -> Self:
        return self if "http" in parts else type(self)()

    async def open(self, scope: Scope) -> Capability | None:
        if not (self.http or self.allow_hosts or self.secrets):
            return None
        from llmbox.capabilities.http.host import Http

        return scope.own.hold(Http(self.allow_hosts, self.is_open, self.secrets, scope))


GRANT = HttpGrant
