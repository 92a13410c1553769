import json
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import Any

import anthropic
from anthropic.types import Message as NativeMessage

from llmbox.outcomes import Usage
from llmbox.providers import caching, failures, sizes, tool, transport
from llmbox.providers.protocol import (
    CONNECT_SECONDS,
    MAX_OUTPUT_TOKENS,
    SILENCE_SECONDS,
    Endpoint,
    Message,
    Prompt,
    ProviderEvent,
    Reply,
    Stop,
    Text,
    ToolCall,
)

_MAX_PAUSES = 5
_WORDS = ("text", "thinking", "partial_json")  # of a delta
_TOOL: Any = {"name": tool.NAME, "description": tool.DESCRIPTION, "input_schema": tool.PARAMETERS}
_STOPS: dict[str, Stop] = {
    "end_turn": "end",
    "stop_sequence": "end",
    "tool_use": "end",
    "max_tokens": "cut off",
    "refusal": "refused",
}


def client_options(endpoint: Endpoint) -> dict[str, Any]:
    return {
        "max_retries": 0,
        "timeout": anthropic.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
        "http_client": anthropic.DefaultAsyncHttpxClient(**transport.http_options(endpoint)),
    }


class Anthropic:
    def __init__(
        self,
        endpoint: Endpoint,
        cloud: anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex | None = None,
    ) -> None:
        self._model = endpoint.model
        self._max_tokens = endpoint.max_output_tokens or MAX_OUTPUT_TOKENS
        self._client = cloud or anthropic.AsyncAnthropic(
            api_key=endpoint.key, base_url=endpoint.base_url, **client_options(endpoint)
        )
        # Not every cloud takes cache_control at the top level. They all take it on a block.
        self._cache_control: Any = anthropic.omit if cloud else {"type": "ephemeral"}
        self._marked = caching.marked if cloud else caching.unmarked
        # No argument stops the SDK from reading ANTHROPIC_CUSTOM_HEADERS.
        headers = transport.allowed_headers(endpoint, self._client._custom_headers)
        self._client._custom_headers = headers
        self._messages = self._client.messages

    async def stream(self, prompt: Prompt) -> AsyncGenerator[ProviderEvent, None]:
        history = [param for message in prompt.messages for param in _params(message)]
        turn: list[NativeMessage] = []  # a paused turn goes on when it is sent back
        size, calls = sizes.ReplySize(), list[tool.IncomingCall]()
        try:
            while not turn or (turn[-1].stop_reason == "pause_turn" and len(turn) <= _MAX_PAUSES):
                async with self._messages.stream(
                    model=self._model,
                    max_tokens=self._max_tokens,
                    system=prompt.system,
                    tools=[_TOOL] if prompt.tools else anthropic.omit,
                    messages=self._marked([*history, *(part.to_param() for part in turn)]),
                    cache_control=self._cache_control,
                ) as stream:
                    stopped = False
                    async for event in stream:
                        stopped |= event.type == "message_delta" and bool(event.delta.stop_reason)
                        if event.type == "content_block_start":
                            size.add()
                            if (block := event.content_block).type == "tool_use":
                                calls.append(tool.IncomingCall(block.id, block.name))
                        elif event.type == "content_block_delta":
                            size.add(*(getattr(event.delta, name, None) for name in _WORDS))
                        elif event.type == "text":
                            yield Text(event.text)
                        elif event.type == "input_json" and calls:
                            yield Text(calls[-1].add(event.partial_json))
                    if not stopped:
                        return
                    turn.append(await stream.get_final_message())
        except anthropic.APIStatusError as error:
            status, headers = error.status_code, error.response.headers
            raise failures.status_error(status, error.body, headers) from error
        except (anthropic.APIError, ValueError) as error:
            raise failures.connection_error(error, self._client.base_url.host) from error
        yield _reply(turn, [each.whole() for each in calls])

    async def list_models(self) -> list[str]:
        assert isinstance(self._client, anthropic.AsyncAnthropic)
        return [each.id async for each in self._client.models.list()]

    async def aclose(self) -> None:
        await self._client.close()


def _params(message: Message) -> list[Any]:
    if message.native:
        return _with_text(message.native, message.text)
    blocks: list[Any] = [
        {"type": "tool_result", "tool_use_id": x.id, "content": x.text, "is_error": x.is_error}
        for x in message.results
    ]
    sources = [{"media_type": each.media_type, "data": each.base64} for each in message.images]
    blocks += [{"type": "image", "source": {"type": "base64", **each}} for each in sources]
    text = [{"type": "text", "text": message.text}] if message.text else []
    return [{"role": message.role, "content": blocks + text if blocks else message.text}]


def _with_text(turn: list[Any], text: str) -> list[Any]:
    """The agent may have cut the reply's text. Its other blocks go back as they came."""
    texts = [block for part in turn for block in part["content"] if block["type"] == "text"]
    if "".join(block["text"] for block in texts) == text and all(x["text"].strip() for x in texts):
        return turn
    edited = (
        [
            {"type": "text", "text": text} if block["type"] == "text" else block
            for block in part["content"]
            if block["type"] != "text" or (block is texts[-1] and text.strip())
        ]
        for part in turn
    )
    return [{"role": "assistant", "content": blocks} for blocks in edited if blocks]


def _reply(turn: list[NativeMessage], calls: list[ToolCall]) -> Reply:
    """A call's arguments are as they were streamed, since the SDK mends those that break off."""
    given = {x.id: x.input for part in turn for x in part.content if x.type == "tool_use"}
    calls = [replace(x, arguments=x.arguments or json.dumps(given.get(x.id))) for x in calls]
    last = turn[-1]
    reason = str(last.stop_reason)
    if reason == "model_context_window_exceeded":
        raise failures.ContextOverflowError(reason)
    text = "".join(block.text for part in turn for block in part.content if block.type == "text")
    message = Message("assistant", text, [_as_json(part) for part in turn], calls=tuple(calls))
    reply = Reply(message, sum(map(_usage, turn), Usage()), _STOPS.get(reason, "broken"), reason)
    explanation = getattr(last.stop_details, "explanation", None)
    return replace(reply, reason=f"{reason}: {explanation}") if explanation else reply


def _as_json(message: NativeMessage) -> dict[str, object]:
    """As the SDK would send it back. `parsed_output` is its own addition to a streamed block."""
    blocks = [
        block.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude={"parsed_output"})
        for block in message.content
    ]
    return {"role": message.role, "content": blocks}


def _usage(message: NativeMessage) -> Usage:
    used = message.usage
    read, written = used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0
    return Usage(used.input_tokens + read + written, used.output_tokens, read, written)


connect = Anthropic
