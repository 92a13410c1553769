"""What outlives a script. A run has its own; a chat or a server keeps one set for all its runs."""

import asyncio
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from llmbox.errors import UsageError
from llmbox.options import Grants
from llmbox.sandbox.capability import CallError

if TYPE_CHECKING:
    from llmbox.capabilities.fs.mounts import Mounts
    from llmbox.capabilities.mcp.server import Server
    from llmbox.capabilities.proc.workshop import Workshop


class Services:
    def __init__(self) -> None:
        self.servers: dict[str, Server] = {}
        self.workshop: Workshop | None = None
        self._mounted: dict[str, str] = {}
        self._starting = asyncio.Lock()

    async def start(self, grants: Grants) -> None:
        """Whatever the grants need that is not running, or no longer is."""
        async with self._starting:
            if grants.exec or grants.lsp:
                await self._open_workshop(grants)
            if grants.mcp:
                await self._start_servers(grants)

    async def aclose(self) -> None:
        running = (self.workshop, *self.servers.values())
        await asyncio.gather(*(each.aclose() for each in running if each))

    def hold_mounts(self, mounts: "Mounts") -> None:
        """Each run opens them afresh, and a program may since have changed a link on the way."""
        for each in mounts.all:
            if self._mounted.setdefault(each.path, each.real) != each.real:
                raise UsageError(f"The mount {each.path} now leads to {each.real}. Start again.")

    async def _open_workshop(self, grants: Grants) -> None:
        from llmbox.capabilities.env.host import Environment
        from llmbox.capabilities.fs.mounts import Mounts
        from llmbox.capabilities.fs.workspace import MountedWorkspace
        from llmbox.capabilities.proc.workshop import Workshop
        from llmbox.capabilities.secrets import read_secrets

        self.workshop = self.workshop or Workshop(grants)
        with closing(Mounts.of(grants)) as mounts:
            self.hold_mounts(mounts)
            with suppress(CallError):
                if mounts.all and mounts.locate_writable(bwrap := self.workshop.jail.bwrap):
                    raise UsageError(f"Scripts could replace {bwrap}, the jail. Mount less as :rw.")
            variables = Environment(grants.env, read_secrets(grants.secrets)).plain
            await self.workshop.start_servers(MountedWorkspace(mounts), variables)

    async def _start_servers(self, grants: Grants) -> None:
        from llmbox.capabilities.mcp.launch import Launch

        launches = [Launch.named(name) for name in dict.fromkeys(grants.mcp)]
        from llmbox.capabilities.mcp.server import Server

        for launch in launches:
            if (old := self.servers.get(launch.name)) and not old.is_gone:
                continue
            if old:
                await old.aclose()
            self.servers[launch.name] = Server(launch)
        for launch in launches:  # they start side by side
            await self.servers[launch.name].ready()
