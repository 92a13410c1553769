"""The sandbox as an MCP tool. Each call is a run of its own, with its own receipt and undo."""

import asyncio
import sys
from contextlib import aclosing, suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from llmbox.cli.render.approval import Approver
from llmbox.cli.render.ending import receipt_line
from llmbox.cli.render.streams import complain, write
from llmbox.errors import Error, ScriptError
from llmbox.providers.tool import NAME, PARAMETERS
from llmbox.runs.session import Session
from llmbox.version import __version__

MAX_AT_ONCE = 8
MAX_DESCRIPTION = 2048  # some clients cut it there; in bytes, which are the most they can count
DESCRIBE = "describe_api"


class SandboxServer:
    def __init__(self, session: Session, quiet: bool) -> None:
        self._session, self._quiet = session, quiet
        self._runs: set[asyncio.Task[types.CallToolResult]] = set()
        self._places = asyncio.Semaphore(MAX_AT_ONCE)

    async def serve(self) -> None:
        try:
            await self._serve()
        finally:
            for problem in self._session.problems:
                complain(problem)

    async def _serve(self) -> None:
        async with aclosing(self._session):
            run = await self._session.check()
            self._wording = run.assembly.wording(run.options.loop, small=False)
            self._description = run.redactor(self._wording.tool())
            self._told = set(run.problems)
            for problem in [*([] if self._quiet else run.cautions), *run.problems]:
                complain(problem)
            try:
                await asyncio.shield(self._listen())  # its read of stdin cannot be cancelled
            finally:
                for task in self._runs:
                    task.cancel()
                await asyncio.gather(*self._runs, return_exceptions=True)

    async def _listen(self) -> None:
        server = Server(
            "llmbox", version=__version__, on_list_tools=self._list, on_call_tool=self._call
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _list(self, _: Any, __: Any) -> types.ListToolsResult:
        fits = len(self._description.encode(errors="replace")) <= MAX_DESCRIPTION
        description = self._description if fits else self._wording.tool(see=DESCRIBE)
        tool = types.Tool(name=NAME, description=description, input_schema=PARAMETERS)
        describe = types.Tool(
            name=DESCRIBE,
            description=self._wording.say("describing tool", tool=NAME),
            input_schema={"type": "object", "properties": {}},
            annotations=types.ToolAnnotations(read_only_hint=True),
        )
        return types.ListToolsResult(tools=[tool] if fits else [tool, describe])

    async def _call(self, _: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        if request.name == DESCRIBE:
            return _result(self._description, failed=False)
        if request.name != NAME:
            raise MCPError(types.INVALID_PARAMS, f"The tools are {NAME} and {DESCRIBE}.")
        if not isinstance(code := (request.arguments or {}).get("code"), str):
            return _result(f"{NAME} takes one argument, code, which is a string.", failed=True)
        # The SDK cancels a handler again at each await, which would cut the run's clean-up short.
        self._runs.add(task := asyncio.create_task(self._run(code)))
        task.add_done_callback(self._runs.discard)
        try:
            return await asyncio.shield(task)
        finally:
            task.cancel()
            with anyio.CancelScope(shield=True):
                await asyncio.wait([task])

    async def _run(self, code: str) -> types.CallToolResult:
        run = self._session.begin(Approver(will_ask=False, quiet=self._quiet))
        try:
            with suppress(ScriptError):
                async with self._places, run, aclosing(run.run(code, for_model=True)) as events:
                    async for _ in events:
                        pass
        except Error as error:
            return _result(run.redactor(str(error)), failed=True)
        for problem in set(run.problems) - self._told:
            complain(problem)
        [played] = run.record.rounds
        output, effects = played.output.removesuffix("\n"), run.gate.take_recent()
        text = run.redactor.send(self._wording.result(output, played.error, effects))
        if run.redactor.sent:
            text += f"\n\n{self._wording.say('placeholders')}"
        if not self._quiet:
            write(sys.stderr, f"{receipt_line(run.record)}\n")
        return _result(text, failed=played.error is not None, run=run.record.id)


def _result(text: str, failed: bool, run: str | None = None) -> types.CallToolResult:
    content = types.TextContent(text=text.encode(errors="replace").decode())
    meta = {"llmbox/run": run} if run else None
    return types.CallToolResult(content=[content], is_error=failed, _meta=meta)
