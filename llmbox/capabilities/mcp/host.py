import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from textwrap import indent

from llmbox.capabilities.mcp.outcome import outcome
from llmbox.capabilities.mcp.receipt import CALLS, Called
from llmbox.capabilities.mcp.server import Server
from llmbox.capabilities.protocol import Needs
from llmbox.effects.gate import Gate, not_done
from llmbox.errors import CallError
from llmbox.notes import Note
from llmbox.sandbox import typescript
from llmbox.sandbox.capability import Call, Method, Result

_MAX_DECLARED = 10_000  # characters for one server, in the prompt or from `describe`
_MAX_NAMED = 3000


class Tools:
    folder = Path(__file__).parent

    def __init__(self, servers: Mapping[str, Server], gate: Gate) -> None:
        self._servers = servers
        self._identifiers = typescript.identifiers(servers)
        self._gate = gate
        self._used: set[str] = set()
        self._told = {name: server.tools for name, server in servers.items()}
        for server in servers.values():
            gate.ledger.redactor.withhold(server.launch.credentials)
        self.methods: dict[str, Method] = {
            "mcp.list": self._list,
            "mcp.describe": self._describe,
            "mcp.call": self._call,
        }

    @property
    def description(self) -> str:
        parts, on_demand = [], ""
        for name, server in self._servers.items():
            declared = _declarations(server)
            if len(members := "\n".join(declared.values())) > _MAX_DECLARED:
                names = typescript.one_line(", ".join(declared), _MAX_NAMED)
                members = f"// {len(declared)} tools. Print mcp.describe() before use: {names}"
                on_demand = (self.folder / "describe.d.ts").read_text("utf-8")
            if server.instructions:
                parts.append(f"// {typescript.one_line(server.mask(server.instructions), 2000)}")
            parts += [f"{typescript.key(self._identifiers[name])}: {{", indent(members, "  "), "};"]
        text = (self.folder / "api.d.ts").read_text("utf-8")
        text = text.replace("  // $members", indent("\n".join(parts), "  "))
        return text + on_demand

    def forget_use(self) -> None:
        self._used = set()

    def needs(self) -> Needs:
        least = Needs({"mcp": sorted(self._used)}, same_folder=bool(self._used))
        unused = "|".join(x for name, x in self._identifiers.items() if name not in self._used)
        every = Needs({"mcp": sorted(self._servers)}, same_folder=True)
        return least._replace(if_it_has=(rf"\bmcp\.(?:{unused})\.", every)) if unused else least

    async def _list(self, call: Call) -> Result:
        def spellings(identifiers: Mapping[str, str]) -> list[dict[str, str]]:
            return [{"name": name, "identifier": each} for name, each in identifiers.items()]

        news = [line for each in self._servers.values() for line in await self._changes(each)]
        return Result(
            [
                each
                | {"tools": spellings(typescript.identifiers(self._servers[each["name"]].tools))}
                for each in spellings(self._identifiers)
            ],
            notes=news,
        )

    async def _describe(self, call: Call) -> Result:
        words = (call.optional("words", str) or "").casefold().replace("-", "_").split()
        declared = _declarations(self._server(call))
        found = {
            name: text
            for name, text in declared.items()
            if all(word in text.casefold().replace("-", "_") for word in words)
        }
        ranked = sorted(found, key=lambda name: (words != [name.casefold()], name))
        text = ""
        while ranked and len(text) < _MAX_DECLARED:
            text += f"{found[ranked.pop(0)]}\n"
        more = typescript.one_line(", ".join(ranked), _MAX_NAMED)
        text += f"// And {len(ranked)} more: {more}" if ranked else ""
        return Result(body=text.strip() or "// No tool has all of those words.")

    async def _call(self, call: Call) -> Result:
        server, tool = self._server(call), call.argument("tool", str)
        name, arguments = server.launch.name, json.loads(call.body)
        if tool not in server.tools or not isinstance(arguments, dict):
            raise CallError("EINVAL", f"mcp.{name}.{tool} must be a tool, and be given an object")
        target, ok = f"{name}.{tool}", False
        self._used.add(name)

        def detail() -> str:
            return json.dumps(arguments, indent=2, ensure_ascii=False)

        if not await self._gate.admits(call, "call", target, detail):
            return Result({"structured": True}, "null", not_done("call", target).notes)
        server.require_alive()
        try:
            result = await server.call(tool, arguments)
            ok = not result.is_error
        finally:  # a call that failed or was given up may still have done something
            self._gate.ledger.add(CALLS, Called(name, tool, call.body.decode(), ok))
            self._gate.happened("call" if ok else "call, which failed, of", target)
        given = await outcome(result, target, server.mask)
        if news := await self._changes(server):
            return replace(
                given, value=given.value | {"changed": True}, notes=[*given.notes, *news]
            )
        return given

    async def _changes(self, server: Server) -> list[Note]:
        """For the model, whose prompt keeps the tools that the run began with."""
        await server.refresh()
        name, now = server.launch.name, server.tools
        before, self._told[name] = self._told[name], now
        if now is before or now == before:
            return []
        kinds = {
            "New": [each for each in now if each not in before],
            "Changed": [each for each in now if before.get(each, now[each]) != now[each]],
            "Gone": [each for each in before if each not in now],
        }
        lists = "".join(
            f" {kind}: {typescript.one_line(', '.join(tools), _MAX_NAMED)}."
            for kind, tools in kinds.items()
            if tools
        )
        look_up = f"mcp.describe({json.dumps(name)}, words) gives their declarations."
        return [
            Note(server.mask(f"the tools of mcp.{name} have changed.{lists} {look_up}"), "slip")
        ]

    def _server(self, call: Call) -> Server:
        asked = call.argument("server", str)
        for name, identifier in self._identifiers.items():
            if asked in (name, identifier):
                return self._servers[name]
        raise CallError("EACCES", f"The MCP server {asked!r} was not granted; --mcp would allow it")


def _declarations(server: Server) -> dict[str, str]:
    names = typescript.identifiers(server.tools)
    return {
        names[name]: server.mask(
            typescript.declaration(
                names[name], tool.description, tool.input_schema, tool.output_schema
            )
        )
        for name, tool in server.tools.items()
    }
