"""OpenAI, and any server that speaks its chat protocol."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

import openai
from openai.types import CompletionUsage

from llmbox.outcomes import Usage
from llmbox.providers import caching, failures, transport
from llmbox.providers.openai_messages import TOOL, Incoming, outgoing
from llmbox.providers.openai_responses import OWN_MODELS, Responses
from llmbox.providers.output_limit import OutputLimit
from llmbox.providers.protocol import (
    CONNECT_SECONDS,
    SILENCE_SECONDS,
    Endpoint,
    Prompt,
    ProviderEvent,
    Reply,
    Stop,
    Text,
)

_STOPS: dict[str, Stop] = {
    "stop": "end",
    "eos": "end",  # Together
    "tool_calls": "end",
    "length": "cut off",
    "content_filter": "refused",
    "malformed_function_call": "slip",  # Gemini
}


def client_options(endpoint: Endpoint) -> dict[str, Any]:
    return {
        "max_retries": 0,
        "timeout": openai.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
        "http_client": openai.DefaultAsyncHttpxClient(**transport.http_options(endpoint)),
    }


class OpenAI:
    def __init__(self, endpoint: Endpoint, cloud: openai.AsyncOpenAI | None = None) -> None:
        self._model = endpoint.model
        self._client = cloud or openai.AsyncOpenAI(
            api_key=endpoint.key, base_url=endpoint.base_url, **client_options(endpoint)
        )
        host = self._client.base_url.host
        must_ask = caching.is_claude_on_openrouter(endpoint.provider, host, endpoint.model)
        self._marked = caching.marked if must_ask else caching.unmarked
        if endpoint.key_only:  # no argument stops the SDK from taking these from its variables
            self._client.organization = self._client.project = self._client.admin_api_key = None
        headers = transport.allowed_headers(endpoint, self._client._custom_headers)
        self._client._custom_headers = headers
        self._completions = self._client.chat.completions
        is_own = bool(OWN_MODELS.match(endpoint.model))
        has_responses = bool(cloud) or not endpoint.base_url
        self._responses = Responses(self._client, endpoint) if is_own and has_responses else None
        is_groq = "groq" in f"{endpoint.provider} {host}"
        self._limit = OutputLimit(endpoint, has_newer_name=bool(cloud) or is_own or is_groq)
        names = f"{endpoint.provider} {host} {endpoint.model}".lower()
        self._is_deepseek = "deepseek" in names and not is_groq  # which refuses that field

    async def stream(self, prompt: Prompt) -> AsyncGenerator[ProviderEvent, None]:
        """A request that the server refuses for its form, and not its content, is made anew."""
        while True:
            try:
                events = self._responses.stream(prompt) if self._responses else self._chat(prompt)
                async with aclosing(events):
                    async for event in events:
                        yield event
                return
            except openai.APIStatusError as error:
                status, complaint = error.status_code, str(error.body)
                if self._responses and self._responses.is_lacking(status, complaint):
                    self._responses = None
                elif self._responses or not self._limit.mend(status, complaint):
                    raise failures.status_error(
                        status, error.body, error.response.headers
                    ) from error
            except (openai.APIConnectionError, ValueError) as error:
                raise failures.connection_error(error, self._client.base_url.host) from error
            except openai.APIError as error:
                raise failures.status_error(200, error.body or error.message, {}) from error

    async def _chat(self, prompt: Prompt) -> AsyncGenerator[ProviderEvent, None]:
        messages: list[Any] = [{"role": "system", "content": prompt.system}]
        messages += [each for message in prompt.messages for each in outgoing(message)]
        if prompt.tools and (self._is_deepseek or any("reasoning_content" in x for x in messages)):
            for message in (each for each in messages if each["role"] == "assistant"):
                message.setdefault("reasoning_content", "")
        reply, usage = Incoming(), Usage()
        reason: str | None = None
        async with await self._completions.create(
            model=self._model,
            messages=self._marked(messages),
            tools=[TOOL] if prompt.tools else openai.omit,
            stream=True,
            stream_options={"include_usage": True},
            extra_body=self._limit.argument,
        ) as chunks:
            ending = _Ending(chunks.response)
            async for chunk in chunks:
                usage = _usage(chunk.usage) if chunk.usage else usage
                for choice in chunk.choices or []:
                    reason = choice.finish_reason or reason  # OpenRouter sends a null after it
                    delta = choice.delta.model_dump(warnings=False) if choice.delta else {}
                    if shown := reply.add(delta):
                        yield Text(shown)
        if not reason and ending.was_announced and reply.text.count("```") % 2 == 0:
            reason = "stop"  # Snowflake names none
        if reason:
            stop: Stop = "refused" if reply.refusal else _STOPS.get(reason, "broken")
            yield Reply(reply.message(), usage, stop, reply.refusal or reason)

    async def list_models(self) -> list[str]:
        return sorted([each.id async for each in self._client.models.list()])

    async def aclose(self) -> None:
        await self._client.close()


class _Ending:
    """The SDK does not say whether a stream ended with [DONE], or just ended."""

    def __init__(self, response: Any) -> None:
        self._tail, read = b"", response.aiter_bytes

        async def watched() -> AsyncGenerator[bytes, None]:
            async with aclosing(read()) as pieces:
                async for piece in pieces:
                    self._tail = (self._tail + piece)[-200:]
                    yield piece

        response.aiter_bytes = watched

    @property
    def was_announced(self) -> bool:
        return bool(re.search(rb"(?m)^data: ?\[DONE\]", self._tail))


def _usage(used: CompletionUsage) -> Usage:
    details = used.prompt_tokens_details
    read, written = (
        getattr(details, n, None) or 0 for n in ("cached_tokens", "cache_write_tokens")
    )
    return Usage(used.prompt_tokens or 0, used.completion_tokens or 0, read, written)


connect = OpenAI
