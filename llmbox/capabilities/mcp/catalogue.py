"""A server's tools, listed again once it has said that they changed."""

import asyncio
from contextlib import suppress

from mcp import Client, MCPError, types
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost

MAX_TOOLS = 5000
_ACKNOWLEDGEMENT = 1  # seconds; a server that is slower to subscribe us can still be used


class Catalogue:
    def __init__(self) -> None:
        self.tools: dict[str, types.Tool] = {}
        self._is_stale = self._should_subscribe = True
        self._subscription: asyncio.Task[None] | None = None
        self._listing = asyncio.Lock()

    async def hear(self, message: object) -> None:
        """Before protocol 2026-07-28, a server tells of changes unasked."""
        self._is_stale |= isinstance(message, types.ToolListChangedNotification)

    async def refresh(self, client: Client) -> None:
        async with self._listing:
            if self._should_subscribe:
                self._should_subscribe = False
                await self._subscribe(client)
            if not self._is_stale:
                return
            self._is_stale = False  # first, so that a change during the listing is not lost
            try:
                self.tools = await _list(client)
            except BaseException:
                self._is_stale = True
                raise

    async def aclose(self) -> None:
        if self._subscription:
            self._subscription.cancel()
            await asyncio.gather(self._subscription, return_exceptions=True)

    async def _subscribe(self, client: Client) -> None:
        offered = client.server_capabilities.tools
        if offered and offered.list_changed:
            answered = asyncio.Event()
            self._subscription = asyncio.create_task(self._listen(client, answered))
            with suppress(TimeoutError):
                await asyncio.wait_for(answered.wait(), _ACKNOWLEDGEMENT)

    async def _listen(self, client: Client, answered: asyncio.Event) -> None:
        with suppress(ListenNotSupportedError, SubscriptionLost, MCPError):
            async with client.listen(tools_list_changed=True) as changes:
                answered.set()
                with suppress(SubscriptionLost):
                    async for _ in changes:
                        self._is_stale = True
                if changes.honored.tools_list_changed:  # what is missed from now is not replayed
                    self._is_stale = self._should_subscribe = True
        answered.set()


async def _list(client: Client) -> dict[str, types.Tool]:
    tools: dict[str, types.Tool] = {}
    cursors: list[str | None] = [None]
    while True:
        page = await client.list_tools(cursor=cursors[-1])
        tools |= {tool.name: tool for tool in page.tools}
        if max(len(tools), len(cursors)) > MAX_TOOLS:
            raise ValueError(f"it has over {MAX_TOOLS:,} tools")
        if page.next_cursor in cursors:  # "" is a cursor too, though some servers end with it
            return {name: tool for name, tool in tools.items() if not _needs_a_task(tool)}
        cursors.append(page.next_cursor)


def _needs_a_task(tool: types.Tool) -> bool:
    """llmbox makes only plain calls, which such a tool refuses."""
    return bool(tool.execution and tool.execution.task_support == "required")
