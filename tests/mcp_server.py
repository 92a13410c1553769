"""An MCP server, made with the official SDK: `python mcp_server.py stdio|http|sse|many [PORT]`."""

import os
import sys
from typing import Literal

import anyio
from mcp import types
from mcp.server import MCPServer
from mcp.server.lowlevel import Server
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from pydantic import BaseModel

server = MCPServer("shop", instructions="Prices are in cents.")
arrived = []


class Item(BaseModel):
    id: int
    size: Literal["s", "l"]


class Items(BaseModel):
    items: list[Item]


@server.tool()
def items(count: int = 2) -> Items:
    """Lists the stock."""
    return Items(items=[Item(id=each, size="sl"[each % 2]) for each in range(count)])


@server.tool(name="say-back", structured_output=False)
def say_back(text: str, times: int = 1) -> str:
    return text * times


@server.tool(structured_output=False)
def picture() -> list:
    return ["a caption", types.ImageContent(data="AAAA", mime_type="image/png")]


@server.tool()
def fail() -> str:
    raise ToolError("out of stock")


@server.tool()
def about(context: Context) -> dict[str, object]:
    headers = getattr(context.request_context.request, "headers", {})
    return {"pid": os.getpid(), "env": dict(os.environ), "headers": dict(headers)}


@server.tool()
async def meet(others: int) -> int:
    """Returns once that many calls have come."""
    arrived.append(None)
    while len(arrived) < others:
        await anyio.sleep(0.01)
    return others


@server.tool()
def die() -> str:
    os.write(2, b"disk on fire\n")
    os._exit(1)


async def serve_many():
    async def list_tools(_, request):
        cursor = request.cursor if request else None
        start = 0 if cursor is None else int(cursor or 100)  # the first cursor is ""
        schema = {"type": "object", "properties": {"id": {"type": "integer"}}}
        tools = [
            types.Tool(name=f"tool_{n}", description=f"Handles case {n}.", input_schema=schema)
            for n in range(start, start + 100)
        ]
        following = None if start == 900 else str(start + 100) if start else ""
        return types.ListToolsResult(tools=tools, next_cursor=following)

    async def call_tool(_, request):
        return types.CallToolResult(content=[types.TextContent(text=request.name)])

    many = Server("many", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await many.run(*streams, many.create_initialization_options())


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["many"]:
            anyio.run(serve_many)
        case ["stdio"]:
            server.run("stdio")
        case [kind, port]:
            server.run(
                {"http": "streamable-http"}.get(kind, kind), host="127.0.0.1", port=int(port)
            )
