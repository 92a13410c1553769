import io
from dataclasses import dataclass
from typing import IO, Annotated, Any, ClassVar, Self

from llmbox.capabilities.protocol import Capability, Keyword, Scope, Traits


def _binary_file(given: Any) -> Any:
    if isinstance(given, str):
        return io.BytesIO(given.encode(errors="replace"))
    if isinstance(given, bytes | bytearray | memoryview):
        return io.BytesIO(given)
    if isinstance(given, io.TextIOBase) or not hasattr(given, "read"):
        raise TypeError("text, bytes or a file opened in binary mode")
    return given


@dataclass(frozen=True)
class InputGrant:
    TRAITS: ClassVar = Traits({"stdin": "a pipe"}, parts=("stdin",))

    stdin: Annotated[IO[bytes] | None, Keyword(_binary_file)] = None

    def describe(self) -> dict[str, str]:
        return {}

    def for_subagent(self, parts: frozenset[str], effects: bool) -> Self:
        return self if "stdin" in parts else type(self)()

    async def open(self, scope: Scope) -> Capability | None:
        if (file := self.stdin) is None:
            return None
        from llmbox.capabilities.stdin.host import StandardInput
        from llmbox.sources.pipes import Pipe

        return StandardInput(scope.session.one(Pipe, lambda: Pipe(file)), scope)


GRANT = InputGrant
