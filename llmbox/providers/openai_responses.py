"""OpenAI's Responses API. Its reasoning models take a tool only there.

Nothing is stored at OpenAI, so a model's reasoning comes encrypted, and is sent back.
"""

import re
from collections.abc import AsyncGenerator
from typing import Any

import openai

from llmbox.outcomes import Usage
from llmbox.providers import failures, sizes, tool
from llmbox.providers.openai_messages import TOOL, sendable
from llmbox.providers.protocol import (
    MAX_OUTPUT_TOKENS,
    Endpoint,
    Message,
    Prompt,
    ProviderEvent,
    Reply,
    Stop,
    Text,
    ToolCall,
)

Item = dict[str, Any]

OWN_MODELS = re.compile(r"(?i)(ft:)?(gpt-(?!oss|3|4$|4-|.*(audio|-search))|o\d|codex-)")
_NOT_REASONING = re.compile(r"(?i)gpt-4|-chat")  # they refuse a request for encrypted reasoning
_OLDER_LIMIT = 16_384  # of those models' replies
_TOOL: Any = {"type": "function", **TOOL["function"], "strict": False}
_ENDS = ("response.completed", "response.incomplete")
_STOPS: dict[str, Stop] = {
    "completed": "end",
    "max_output_tokens": "cut off",
    "reasoning_deadline_exceeded": "cut off",
    "content_filter": "refused",
}
_ABOUT_THE_MODEL = re.compile(r"model_not_found|DeploymentNotFound")
_NO_SUCH_API = re.compile(r"(?i)responses API|/responses|OperationNotSupported|api-version")


class Responses:
    def __init__(self, client: openai.AsyncOpenAI, endpoint: Endpoint) -> None:
        self._client, self._model = client, endpoint.model
        self._reasons = not _NOT_REASONING.search(endpoint.model)
        usual = MAX_OUTPUT_TOKENS if self._reasons else _OLDER_LIMIT
        self._max_tokens = endpoint.max_output_tokens or usual
        self._is_there = client.base_url.host == "api.openai.com"

    def is_lacking(self, status: int, complaint: str) -> bool:
        """Whether that error is of a gateway that has only chat completions."""
        if self._is_there or _ABOUT_THE_MODEL.search(complaint):
            return False
        return status in (404, 405, 501) or (
            status in (400, 403) and bool(_NO_SUCH_API.search(complaint))
        )

    async def stream(self, prompt: Prompt) -> AsyncGenerator[ProviderEvent, None]:
        items: list[Any] = [item for message in prompt.messages for item in _items(message)]
        size, call, done = sizes.ReplySize(), tool.IncomingCall("", ""), list[Item]()
        async with await self._client.responses.create(
            model=self._model,
            instructions=prompt.system,
            input=items,
            tools=[_TOOL] if prompt.tools else openai.omit,
            include=["reasoning.encrypted_content"] if self._reasons else openai.omit,
            max_output_tokens=self._max_tokens,
            store=False,
            stream=True,
        ) as events:
            self._is_there = True
            async for typed in events:
                event: Item = typed.to_dict(mode="json", warnings=False)
                kind = event.get("type")
                size.add(event.get("delta"))
                if kind == "response.output_text.delta":
                    yield Text(event["delta"])
                elif kind == "response.function_call_arguments.delta":
                    yield Text(call.add(event["delta"]))
                elif kind == "response.output_item.done":
                    size.add()
                    call = tool.IncomingCall("", "")
                    done.append(event["item"])
                elif kind in _ENDS:
                    yield _reply(event["response"], done)
                elif kind in ("error", "response.failed") or event.get("error"):
                    raise failures.status_error(
                        200, event.get("response", event).get("error") or event, {}
                    )


def _items(message: Message) -> list[Item]:
    if message.native and "output" in message.native:
        return _with_text(message.native["output"], message.text)
    items: list[Item] = [
        {"type": "function_call_output", "call_id": x.id, "output": x.text} for x in message.results
    ]
    parts = [
        {"type": "input_image", "image_url": x.data_url, "detail": "auto"} for x in message.images
    ]
    content = [*parts, {"type": "input_text", "text": message.text}] if parts else message.text
    items += [{"role": message.role, "content": content}] if content else []
    return items + [
        {"type": "function_call", "call_id": x.id, **sendable(x)} for x in message.calls
    ]


def _with_text(output: list[Item], text: str) -> list[Item]:
    """The agent may have cut the reply's text. Its other items go back as they came."""
    if _parts(output, "text") == text:
        return output
    first = next((each for each in output if each["type"] == "message"), None)
    content = [{"type": "output_text", "text": text, "annotations": []}]
    kept = (each for each in output if each["type"] != "message" or each is first)
    return [each | {"content": content} if each is first else each for each in kept]


def _parts(output: list[Item], key: str) -> str:
    messages = (each.get("content") or () for each in output if each["type"] == "message")
    texts = ("".join(part.get(key) or "" for part in parts) for parts in messages)
    return "\n\n".join(filter(None, texts))


def _reply(response: Item, done: list[Item]) -> Reply:
    output: list[Item] = response.get("output") or done
    calls = {
        at: ToolCall(each["call_id"], each.get("name") or "", each.get("arguments") or "")
        for at, each in enumerate(output)
        if each["type"] == "function_call"
    }
    kept = [x | sendable(calls[at]) if at in calls else x for at, x in enumerate(output)]
    # Reasoning that is not in the item, or that nothing follows, would be refused.
    thoughts = [each for each in kept if each["type"] == "reasoning"]
    is_whole = (
        kept and kept[-1] not in thoughts and all(x.get("encrypted_content") for x in thoughts)
    )
    native = {"output": kept} if is_whole else None
    message = Message("assistant", _parts(output, "text"), native, calls=(*calls.values(),))
    reason = (
        (response.get("incomplete_details") or {}).get("reason")
        or response.get("status")
        or "completed"
    )
    refusal = _parts(output, "refusal")
    stop: Stop = "refused" if refusal else _STOPS.get(reason, "broken")
    return Reply(message, _usage(response.get("usage") or {}), stop, refusal or reason)


def _usage(used: Item) -> Usage:
    details = used.get("input_tokens_details") or {}
    read, written = (details.get(name) or 0 for name in ("cached_tokens", "cache_write_tokens"))
    return Usage(used.get("input_tokens") or 0, used.get("output_tokens") or 0, read, written)
