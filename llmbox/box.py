"""Assembly: options in; capabilities, sandbox and provider wired up.

A run imports only what it uses, which is why some imports here are inside functions.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing
from typing import TYPE_CHECKING, Self

from llmbox.capabilities.gate import Gate
from llmbox.capabilities.node.host import NodeLookAlikes
from llmbox.capabilities.reading.host import Reading
from llmbox.capabilities.secrets import read_secrets
from llmbox.errors import UsageError
from llmbox.options import Grants, Limits, LoopOptions, ModelChoice
from llmbox.sandbox.capability import Capability
from llmbox.sandbox.masking import Mask
from llmbox.sandbox.sandbox import Sandbox
from llmbox.threads import in_thread

if TYPE_CHECKING:
    from llmbox.agent.events import Event

_HOW_TO_GRANT = {
    "fs": "--mount PATH",
    "http": "--http",
    "fetch": "--http",
    "env": "--env VAR",
    "stdin": "a pipe",
}
_HINTS = {
    name: f"`{name}` was not granted; the user can allow it with {how}."
    for name, how in _HOW_TO_GRANT.items()
} | dict.fromkeys(
    ("Deno", "Bun", "window", "document", "XMLHttpRequest", "FileReader"),
    "This is not Deno, Bun or a browser. Use the globals that were granted, such as fs and http.",
)


class Box:
    """A sandbox that holds what was granted, for as long as it is entered.

    `stdin` is the descriptor of a pipe or file that scripts may read.
    """

    def __init__(self, grants: Grants, limits: Limits, stdin: int | None = None) -> None:
        self._stdin = stdin
        self._grants = grants
        self._limits = limits
        self._secrets = read_secrets(grants.secrets)
        self._mask = Mask({})
        self._gate = Gate()
        self._capabilities: list[Capability] = []
        self._preview: Callable[[str], Awaitable[str]] | None = None

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            for grant in (self._files, self._input, self._http, self._environment):
                if capability := grant():
                    self._capabilities.append(await stack.enter_async_context(aclosing(capability)))
            has_source = bool(self._grants.mounts) or self._stdin is not None
            self._capabilities += [Reading(has_source), NodeLookAlikes()]
            self.sandbox = Sandbox(self._capabilities, self._limits, _HINTS, self._mask)
            stack.push_async_callback(self.sandbox.aclose)
            self._cleanup = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    async def ask(
        self, question: str, choice: ModelChoice, options: LoopOptions
    ) -> AsyncGenerator["Event", None]:
        from llmbox.agent.conversation import Conversation
        from llmbox.agent.loop import Agent
        from llmbox.agent.prompt import Wording
        from llmbox.providers import registry

        if not question.strip():
            raise UsageError('The prompt is empty. Try: llmbox "what is in here?" --mount .')
        endpoint = registry.choose(choice)
        self.sandbox.warm()
        provider = await in_thread(lambda: registry.connect(endpoint))
        self._cleanup.push_async_callback(provider.aclose)
        wording = Wording(self._capabilities, registry.PROVIDERS[endpoint.provider].small)
        agent = Agent(
            Conversation(provider, wording),
            self.sandbox,
            options,
            lambda: list(map(self._mask, self._gate.take_recent())),
        )
        preview = await self._preview(question) if self._preview and options.preview else ""
        async with aclosing(agent.ask(question, preview)) as events:
            async for event in events:
                yield event

    def _files(self) -> Capability | None:
        if not self._grants.mounts:
            return None
        from llmbox.capabilities.fs.host import Files
        from llmbox.capabilities.fs.mounts import Mounts
        from llmbox.capabilities.fs.preview import preview
        from llmbox.capabilities.fs.rules import Rules

        mounts = Mounts(self._grants.mounts, Rules(self._grants.hide, self._grants.reveal))
        self._preview = lambda question: preview(mounts, question, self._mask)
        return Files(mounts, self._gate)

    def _input(self) -> Capability | None:
        if self._stdin is None:
            return None
        from llmbox.capabilities.stdin.host import StandardInput

        return StandardInput(self._stdin)

    def _http(self) -> Capability | None:
        grants = self._grants
        if not (grants.http or grants.allow_hosts or grants.secrets):
            return None
        from llmbox.capabilities.http.host import Http

        return Http(None if grants.open_http else grants.allow_hosts, self._secrets, self._gate)

    def _environment(self) -> Capability | None:
        if not (self._grants.env or self._secrets):
            return None
        from llmbox.capabilities.env.host import Environment

        environment = Environment(self._grants.env, self._secrets)
        self._mask = Mask(environment.credentials())
        return environment
