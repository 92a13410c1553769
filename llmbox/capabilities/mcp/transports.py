"""The three ways to reach a server."""

from contextlib import AsyncExitStack
from functools import partial
from typing import Any, TextIO

import httpx2
from mcp import StdioServerParameters
from mcp.client.oauth import AuthorizationRequiredError
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from llmbox.capabilities.mcp.launch import Launch
from llmbox.capabilities.mcp.oauth import stored_login
from llmbox.config.variables import is_distinctive
from llmbox.redaction.masking import Mask

_MAX_EVENT = 64 << 20


async def transport(launch: Launch, stack: AsyncExitStack, stderr: TextIO, mask: Mask) -> Any:
    if launch.command is not None:  # the SDK adds HOME, PATH and four like them, and no more
        process = StdioServerParameters(
            command=launch.command, args=list(launch.args), env=launch.env, cwd=launch.cwd
        )
        return stdio_client(process, stderr)
    auth = await stored_login(launch)
    hooks: Any = {"request": [partial(_mask_token, mask)]} if auth else {"response": [_refuse_401]}
    make_client = partial(httpx2.AsyncClient, event_hooks=hooks)
    if launch.uses_sse:
        forever: Any = None  # a chat may be idle for hours
        return sse_client(
            launch.url,
            launch.headers,
            launch.timeout,
            forever,
            lambda headers=None, timeout=None, auth=None: make_client(
                headers=headers, timeout=timeout, auth=auth
            ),
            auth,
            max_sse_event_size=_MAX_EVENT,
        )
    web = make_client(headers=launch.headers, timeout=None, auth=auth)
    await stack.enter_async_context(web)
    return streamable_http_client(launch.url, http_client=web, max_sse_event_size=_MAX_EVENT)


async def _mask_token(mask: Mask, request: httpx2.Request) -> None:
    """Each as it is sent, since any request may bring a refresh."""
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if is_distinctive(token) and mask(token) == token:
        mask.add({token: "[token masked]"})


async def _refuse_401(response: httpx2.Response) -> None:
    """The SDK would drop the status. An older server may refuse the probe and still let us in."""
    is_probe = response.request.headers.get("Mcp-Method") == "server/discover"
    if response.status_code == 401 and not is_probe:
        raise AuthorizationRequiredError
