"""One MCP session with a server, through the official client."""

import asyncio
from contextlib import AsyncExitStack, suppress
from typing import Any, TextIO

from mcp import Client, SessionNotFoundError, types
from mcp.client.oauth import AuthorizationRequiredError

from llmbox.capabilities.mcp.catalogue import Catalogue
from llmbox.capabilities.mcp.launch import Launch
from llmbox.capabilities.mcp.oauth import advice, stored_login
from llmbox.capabilities.mcp.transports import transport
from llmbox.redaction.masking import Mask
from llmbox.system.logs import unprinted
from llmbox.version import __version__


class ExpiredError(Exception):
    """The server has forgotten the session, so it turned the call away without running it."""


class Connection:
    """It starts at once, in a task of its own: the client must be left by the task that entered."""

    def __init__(self, launch: Launch, stderr: TextIO, mask: Mask) -> None:
        self.catalogue = Catalogue()
        self.instructions = ""
        self.cause_of_death: str | None = None
        self.has_expired = False
        self.started, self._leaving = asyncio.Event(), asyncio.Event()
        self._launch = launch
        self._client: Client
        self._calls = 0
        self._wants_login = False
        self._task = asyncio.create_task(self._live(stderr, mask))

    async def call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        self._calls += 1
        try:
            try:
                result = await self._client.call_tool(tool, arguments)
            except SessionNotFoundError as error:
                self.has_expired = True
                raise ExpiredError("it forgets each session at once (404)") from error
            # Apart from the call, since this can make a request whose 404 comes after the tool ran.
            if not result.is_error:
                await self._client.session.validate_tool_result(tool, result)
            return result
        except AuthorizationRequiredError:
            self._wants_login = True
            raise
        finally:
            self._calls -= 1
            if self.has_expired and not self._calls:
                self._leaving.set()

    async def refresh(self) -> None:
        """If it fails, the old list stays, and the next call finds out why."""
        if self.started.is_set() and not (self.cause_of_death or self.has_expired):
            with suppress(Exception):
                async with asyncio.timeout(self._launch.timeout):
                    if self._wants_login and await stored_login(self._launch):
                        self.has_expired = True  # only a new connection takes up a first login
                    await self.catalogue.refresh(self._client)

    async def aclose(self) -> None:
        self._leaving.set()
        if not self.started.is_set():
            self._task.cancel()
        await asyncio.wait([self._task])

    async def _live(self, stderr: TextIO, mask: Mask) -> None:
        try:
            async with AsyncExitStack() as stack:
                stack.enter_context(unprinted("mcp", "client"))
                async with asyncio.timeout(self._launch.timeout):
                    client = Client(
                        await transport(self._launch, stack, stderr, mask),
                        client_info=types.Implementation(name="llmbox", version=__version__),
                        message_handler=self.catalogue.hear,
                        validate_tool_results=False,
                        cache=None,
                    )
                    self._client = await stack.enter_async_context(client)
                    stack.push_async_callback(self.catalogue.aclose)
                    self.instructions = client.instructions or ""
                    await self.catalogue.refresh(client)
                self.started.set()
                await self._leaving.wait()
        except TimeoutError:
            self.cause_of_death = f"no answer within {self._launch.timeout:g} s"
        except Exception as error:
            self.cause_of_death = cause(error, self._launch)
        finally:
            self.started.set()


def cause(error: BaseException, launch: Launch) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, AuthorizationRequiredError):
        return advice(launch, error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error).partition("\nFor ")[0][:2000] or type(error).__name__
