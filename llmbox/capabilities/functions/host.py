import json
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

from pydantic import TypeAdapter

from llmbox.capabilities.functions.function import Function
from llmbox.capabilities.functions.receipt import FUNCTIONS, Invoked
from llmbox.capabilities.protocol import Needs
from llmbox.effects.gate import Gate, not_done
from llmbox.errors import CallError
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.system import callbacks
from llmbox.system.threads import in_thread
from llmbox.system.wording import cut

MAX_ARGUMENTS_MB = 16
_ANY: TypeAdapter[Any] = TypeAdapter(Any, config={"ser_json_inf_nan": "constants"})


class Functions:
    folder = Path(__file__).parent

    def __init__(self, functions: Sequence[Function], gate: Gate) -> None:
        self._functions = {each.name: each for each in functions}
        self._gate = gate
        self._used: set[str] = set()
        self.methods: dict[str, Method] = {"host.list": self._list, "host.call": self._call}

    @property
    def description(self) -> str:
        members = "\n".join(each.declaration for each in self._functions.values())
        text = (self.folder / "api.d.ts").read_text("utf-8")
        return text.replace("  // $members", indent(members, "  "))

    def forget_use(self) -> None:
        self._used = set()

    def needs(self) -> Needs:
        names = ", ".join(sorted(self._used))
        note = (
            f"It calls {names}, which no flag grants: run it with llmbox.run(..., functions=...)."
        )
        return Needs(notes=[note] if names else [])

    async def _list(self, call: Call) -> Result:
        return Result([*self._functions])

    async def _call(self, call: Call) -> Result:
        if not (function := self._functions.get(name := call.argument("name", str))):
            raise CallError("EACCES", f"host.{name} was not granted")
        if len(call.body) > MAX_ARGUMENTS_MB << 20:
            raise CallError(
                "E2BIG", f"host.{name} takes {MAX_ARGUMENTS_MB} MB of arguments at most"
            )
        named = function.named({int(at): each for at, each in json.loads(call.body).items()})
        arguments, keywords = function.bind(named)
        self._used.add(name)

        def detail() -> str:
            return json.dumps(named, indent=2, ensure_ascii=False)

        if not (function.is_read_only or await self._gate.admits(call, "call", name, detail)):
            return Result(body="null", notes=not_done("call", name).notes)
        ok = False
        try:
            result = await _outcome(function, arguments, keywords)
            ok = True
        finally:  # a call that failed or was given up may still have done something
            listed = Invoked(name, json.dumps(named, ensure_ascii=False), ok)
            self._gate.ledger.add(FUNCTIONS, listed)
            if not function.is_read_only:
                self._gate.happened("call" if ok else "call, which failed, of", name)
        return Result(body=await in_thread(lambda: _as_json(name, result)))


async def _outcome(function: Function, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        return await callbacks.call(function.act, *arguments, **keywords)
    except (Exception, SystemExit) as error:
        kind = type(error).__name__
        raise CallError("ERR_FUNCTION", str(error) or kind, type=kind) from error


def _as_json(name: str, result: Any) -> str:
    try:
        return json.dumps(_ANY.dump_python(result, mode="json"), allow_nan=False)
    except Exception as error:
        message = f"host.{name} ran, but its result is not JSON: {cut(str(error), 300)}"
        raise CallError("ERR_FUNCTION_RESULT", message) from error
