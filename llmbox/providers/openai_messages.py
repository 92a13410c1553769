"""Messages in OpenAI's chat protocol, with the liberties that compatible servers take."""

import json
from typing import Any

from llmbox.providers import sizes, tool
from llmbox.providers.protocol import Message, ToolCall

TOOL: Any = {
    "type": "function",
    "function": {"name": tool.NAME, "description": tool.DESCRIPTION, "parameters": tool.PARAMETERS},
}


def outgoing(message: Message) -> list[dict[str, Any]]:
    if message.native and "role" in message.native:
        return [message.native | {"content": message.text or None}]
    if message.calls:  # that came by the Responses API
        calls = [*map(_listed, message.calls)]
        return [{"role": "assistant", "content": message.text or None, "tool_calls": calls}]
    found = [{"role": "tool", "tool_call_id": x.id, "content": x.text} for x in message.results]
    parts = [{"type": "image_url", "image_url": {"url": x.data_url}} for x in message.images]
    content = [*parts, {"type": "text", "text": message.text}] if parts else message.text
    return [*found, {"role": message.role, "content": content}] if content else found


def _listed(call: ToolCall) -> dict[str, Any]:
    return {"id": call.id, "type": "function", "function": sendable(call)}


def sendable(call: ToolCall) -> dict[str, str]:
    """A server may refuse a conversation that has malformed arguments in it."""
    arguments = call.arguments if tool.arguments_of(call) else "{}"
    return {"name": call.name or "unnamed", "arguments": arguments}


class Incoming:
    """One reply, a delta at a time."""

    def __init__(self) -> None:
        self.text = self.refusal = ""
        self._reasoning = {"reasoning": "", "reasoning_content": ""}  # it goes back as it came
        self._size = sizes.ReplySize()
        self._calls: list[tuple[tool.IncomingCall, dict[str, Any]]] = []
        self._by_index: dict[int | None, int] = {}
        self._details: list[dict[str, Any]] = []

    def add(self, delta: dict[str, Any]) -> str:
        """What there is to show of it."""
        content = shown = delta.get("content") or ""
        if isinstance(content, list):  # Mistral's, with thinking among it
            shown = "".join(x.get("text") or "" for x in content if x.get("type") == "text")
        calls = delta.get("tool_calls") or ()
        others = (delta.get(name) for name in ("refusal", "reasoning", "reasoning_content"))
        self._size.add(str(content), *others, *(str(each.get("function")) for each in calls))
        self.text += shown
        self.refusal += delta.get("refusal") or ""
        for name in self._reasoning:
            self._reasoning[name] += piece if isinstance(piece := delta.get(name), str) else ""
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        return "".join([shown, *map(self._add_to_call, calls)])

    def _add_to_call(self, piece: dict[str, Any]) -> str:
        """Some servers give every call the same index, or none."""
        function, at = piece.get("function") or {}, self._by_index.get(piece.get("index"))
        is_another = at is not None and piece.get("id") not in (None, "", self._calls[at][0].id)
        if at is None or (is_another and function.get("name")):
            at = self._by_index[piece.get("index")] = len(self._calls)
            self._calls.append((tool.IncomingCall(piece.get("id"), None), {}))
        call, extras = self._calls[at]
        call.name = call.name or function.get("name") or ""
        if signature := piece.get("extra_content"):  # Gemini's
            extras["extra_content"] = signature
        arguments = function.get("arguments") or ""
        return call.add(arguments if isinstance(arguments, str) else json.dumps(arguments))

    def _add_detail(self, detail: dict[str, Any]) -> None:
        """OpenRouter streams signed thinking in pieces, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        is_same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if not is_same or "data" in detail or last.get("signature"):
            self._details.append(dict(detail))
            return
        for key, value in detail.items():
            is_text = key in ("text", "summary")
            last[key] = (
                (last.get(key) or "") + (value or "") if is_text else value or last.get(key, value)
            )

    def message(self) -> Message:
        calls = tuple(call.whole() for call, _ in self._calls)
        listed = [_listed(x) | extras for x, (_, extras) in zip(calls, self._calls, strict=True)]
        own = {"tool_calls": listed, "reasoning_details": self._details, **self._reasoning}
        if self._details:  # OpenRouter gives the same thinking both ways
            del own["reasoning"]
        native = {name: value for name, value in own.items() if value}
        return Message(
            "assistant", self.text, {"role": "assistant", **native} if native else None, calls=calls
        )
