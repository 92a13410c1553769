"""One server, over however many connections it takes, and the errors that scripts get from it."""

import asyncio
import os
from tempfile import TemporaryFile
from typing import Any

from mcp import MCPError, types

from llmbox.capabilities.mcp.connection import Connection, ExpiredError, cause
from llmbox.capabilities.mcp.launch import Launch
from llmbox.errors import CallError, UsageError
from llmbox.redaction.masking import Mask

_LAST_WORDS = 600  # characters of its stderr, in an error


class Server:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.mask = Mask(launch.credentials)
        self.tools: dict[str, types.Tool] = {}
        self._stderr = TemporaryFile("w+")  # noqa: SIM115
        self._connections = [Connection(launch, self._stderr, self.mask)]  # all but one expired

    @property
    def instructions(self) -> str:
        return self._connections[-1].instructions

    @property
    def is_gone(self) -> bool:
        return self._connections[-1].cause_of_death is not None

    async def ready(self) -> None:
        await self._connections[-1].started.wait()
        if why := self._connections[-1].cause_of_death:
            raise UsageError(self._explain(f"could not be started: {why}"))
        self.tools = self._connections[-1].catalogue.tools

    async def refresh(self) -> None:
        """Brings `tools` up to date."""
        connection = self._connections[-1]
        await connection.refresh()
        if connection.started.is_set() and not connection.cause_of_death:
            self.tools = connection.catalogue.tools

    def require_alive(self) -> None:
        if why := self._connections[-1].cause_of_death:
            raise self._stopped(why)

    async def call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        seconds = self.launch.timeout
        try:
            async with asyncio.timeout(seconds):
                try:
                    return await (await self._connected()).call(tool, arguments)
                except ExpiredError:
                    return await (await self._connected()).call(tool, arguments)
        except TimeoutError:
            late = f"did not answer {tool} within {seconds:g} s (its timeout in config.toml)"
            raise CallError("ETIMEDOUT", self._explain(late)) from None
        except CallError:
            raise
        except Exception as error:
            why = cause(error, self.launch)
            if not (isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED):
                message = f"mcp.{self.launch.name}.{tool} failed: {why}"
                raise CallError("ERR_MCP", self.mask(message)) from error
        connection = self._connections[-1]
        why = connection.cause_of_death or why
        # Over streamable HTTP only this answer is lost, as when a session ends during a call.
        if self.launch.command is not None or self.launch.uses_sse:
            connection.cause_of_death = why
        raise self._stopped(why)

    async def aclose(self) -> None:
        await asyncio.gather(*(each.aclose() for each in self._connections))
        self._stderr.close()

    async def _connected(self) -> Connection:
        if self._connections[-1].has_expired:
            self._connections.append(Connection(self.launch, self._stderr, self.mask))
        connection = self._connections[-1]
        await connection.started.wait()
        self.require_alive()
        return connection

    def _stopped(self, why: str) -> CallError:
        return CallError("ECONNRESET", self._explain(f"has stopped: {why}"))

    def _explain(self, what: str) -> str:
        descriptor = self._stderr.fileno()
        tail = os.pread(descriptor, 8192, max(0, os.fstat(descriptor).st_size - 8192))
        words = self.mask(tail.decode(errors="replace")).strip()[-_LAST_WORDS:]
        message = self.mask(f"The MCP server {self.launch.name} {what.rstrip('.')}.")
        return f"{message} Its last words:\n{words}" if words else message
