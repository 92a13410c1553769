"""What the agent needs from a model."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from llmbox.outcomes import Usage
from llmbox.providers.images import Image

CONNECT_SECONDS = 10
SILENCE_SECONDS = 300  # a model that thinks first can be silent for minutes
MAX_OUTPUT_TOKENS = 32_000  # thinking included

# "slip": the model wrote something unusable, and must be told. "broken": the server gave up.
Stop = Literal["end", "cut off", "refused", "slip", "broken"]


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    base_url: str | None = None  # None leaves it to the SDK and its variable
    needs_key: bool = True
    context_window: int | None = None
    key: str = field(default="", repr=False)
    key_only: bool = False  # it borrows another provider's SDK, whose variables are not for it
    tools: bool = True  # whether to offer the tool
    key_variable: str | None = None  # that the person named, in place of the provider's usual one
    max_output_tokens: int | None = None  # for one reply, if the person set it


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # as the model wrote them, which should be JSON


@dataclass(frozen=True)
class ToolResult:
    id: str
    name: str
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    text: str
    native: Any = None  # the provider's own form, as JSON, so that signatures go back intact
    images: tuple[Image, ...] = ()
    calls: tuple[ToolCall, ...] = ()  # after its text
    results: tuple[ToolResult, ...] = ()  # before its text: one for each call in the message above

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.calls)


@dataclass(frozen=True)
class Prompt:
    system: str
    messages: Sequence[Message]
    script_first: bool = False  # make the reply open with a script, if the provider can
    tools: bool = False  # without them, no message has calls or results
    is_opening: bool = False  # of a question


@dataclass(frozen=True)
class Text:
    """The next piece of a reply."""

    text: str


@dataclass(frozen=True)
class Downloading:
    model: str
    done: int
    total: int


@dataclass(frozen=True)
class Loading:
    model: str


@dataclass(frozen=True)
class Reply:
    message: Message
    usage: Usage
    stop: Stop
    reason: str  # the stop, in the provider's words


ProviderEvent = Text | Downloading | Loading | Reply


class Provider(Protocol):
    def stream(self, prompt: Prompt) -> AsyncGenerator[ProviderEvent, None]:
        """One attempt. A Reply is the last event; a stream without one was broken."""

    async def list_models(self) -> list[str]:
        """The names that the server offers."""

    async def aclose(self) -> None: ...
