"""What outlives a script. A run has its own; a chat or a server keeps one set for all its runs."""

import asyncio
from typing import TYPE_CHECKING

from llmbox.options import Grants

if TYPE_CHECKING:
    from llmbox.capabilities.mcp.server import Server


class Services:
    def __init__(self) -> None:
        self.servers: dict[str, Server] = {}
        self._starting = asyncio.Lock()

    async def start(self, grants: Grants) -> None:
        """Whatever the grants need that is not running, or no longer is."""
        async with self._starting:
            if grants.mcp:
                await self._start_servers(grants)

    async def aclose(self) -> None:
        await asyncio.gather(*(each.aclose() for each in self.servers.values()))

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
