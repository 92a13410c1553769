import base64
import json
from collections.abc import AsyncGenerator
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types
from google.genai.client import DebugConfig

from llmbox.outcomes import Usage
from llmbox.providers import failures, sizes, tool, transport
from llmbox.providers.protocol import (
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

_BLOCKED = (
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"),
    *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "MODEL_ARMOR", "ESCALATION"),
    "PUP_LIMITED_DISABLED",
)
_STOPS: dict[str, Stop] = {"STOP": "end", "MAX_TOKENS": "cut off", "CONTINUATION": "cut off"}
_STOPS |= dict.fromkeys(_BLOCKED, "refused")
_STOPS |= dict.fromkeys(
    ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE"), "slip"
)
_TOOL = types.FunctionDeclaration(
    name=tool.NAME, description=tool.DESCRIPTION, parameters_json_schema=tool.PARAMETERS
)


class Gemini:
    def __init__(self, endpoint: Endpoint, vertex: dict[str, Any] | None = None) -> None:
        self._model, self._max_tokens = endpoint.model, endpoint.max_output_tokens
        # Our own client, or the SDK would use aiohttp wherever that happens to be installed.
        self._http = httpx2.AsyncClient(**transport.http_options(endpoint))
        options = types.HttpOptions(
            base_url=endpoint.base_url,
            timeout=int(SILENCE_SECONDS * 1000),
            httpx_async_client=self._http,
        )
        self._client = genai.Client(
            **(vertex or {"api_key": endpoint.key}),
            http_options=options,
            # None leaves Vertex, and the replay of recordings, to the SDK's variables.
            vertexai=bool(vertex) if endpoint.key_only else None,
            debug_config=DebugConfig(client_mode=None) if endpoint.key_only else None,
        )

    async def stream(self, prompt: Prompt) -> AsyncGenerator[ProviderEvent, None]:
        config = types.GenerateContentConfig(
            system_instruction=prompt.system,
            max_output_tokens=self._max_tokens,
            tools=[types.Tool(function_declarations=[_TOOL])] if prompt.tools else None,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        contents: list[types.ContentUnion] = [
            x for each in prompt.messages for x in _contents(each)
        ]
        calls: list[ToolCall] = []
        parts: list[types.Part] = []
        usage, stop, size = Usage(), None, sizes.ReplySize()
        try:
            async for chunk in await self._client.aio.models.generate_content_stream(
                model=self._model, contents=contents, config=config
            ):
                usage, stop = _usage(chunk) or usage, _stop(chunk) or stop
                for part in chunk.parts or []:
                    size.add(part.text, part.function_call and str(part.function_call.args))
                    parts.append(part)
                    if call := part.function_call:
                        calls.append(
                            ToolCall(call.id or "", call.name or "", json.dumps(call.args))
                        )
                    if (
                        text := tool.IncomingCall("", "").add(calls[-1].arguments)
                        if call
                        else _text([part])
                    ):
                        yield Text(text)
        except errors.APIError as error:
            headers = getattr(error.response, "headers", {})
            raise failures.status_error(error.code or 200, error.details, headers) from error
        except (httpx2.HTTPError, ValueError) as error:
            raise failures.connection_error(error, "Gemini") from error
        if stop:
            # A signature can arrive on a part with no text; other empty parts are rejected.
            kept = [
                part for part in parts if part.text or part.thought_signature or part.function_call
            ]
            native = types.Content(role="model", parts=kept).model_dump(
                mode="json", exclude_none=True
            )
            yield Reply(
                Message("assistant", _text(parts), native, calls=tuple(calls)), usage, *stop
            )

    async def list_models(self) -> list[str]:
        listed = [each async for each in await self._client.aio.models.list()]
        usable = (m for m in listed if "generateContent" in (m.supported_actions or ()))
        return [(each.name or "").removeprefix("models/") for each in usable]

    async def aclose(self) -> None:
        self._client.close()
        await self._http.aclose()


def _contents(message: Message) -> list[types.Content]:
    """Results have a turn of their own, which must have a part for each call and no more."""
    if message.native:
        return [
            _with_text(types.Content.model_validate_json(json.dumps(message.native)), message.text)
        ]
    results = [
        types.FunctionResponse(
            id=x.id or None, name=x.name, response={"error" if x.is_error else "output": x.text}
        )
        for x in message.results
    ]
    parts = [
        types.Part.from_bytes(data=base64.b64decode(each.base64), mime_type=each.media_type)
        for each in message.images
    ]
    parts += [types.Part(text=message.text)] if message.text else []
    role = "model" if message.role == "assistant" else "user"
    turns = [types.Part(function_response=each) for each in results], parts
    return [types.Content(role=role, parts=each) for each in turns if each]


def _with_text(content: types.Content, text: str) -> types.Content:
    """The agent may have cut the reply's text. Its signatures go back as they came."""
    if _text(parts := content.parts or []) != text:
        for part in (each for each in parts if each.text and not each.thought):
            part.text, text = text, ""
        content.parts = [x for x in parts if x.text or x.thought_signature or x.function_call]
    return content


def _text(parts: list[types.Part]) -> str:
    return "".join(part.text or "" for part in parts if not part.thought)


def _stop(chunk: types.GenerateContentResponse) -> tuple[Stop, str] | None:
    if chunk.prompt_feedback and chunk.prompt_feedback.block_reason:
        return "refused", f"the prompt was blocked: {chunk.prompt_feedback.block_reason.value}"
    if chunk.candidates and (reason := chunk.candidates[0].finish_reason):
        return _STOPS.get(reason.value, "broken"), reason.value
    return None


def _usage(chunk: types.GenerateContentResponse) -> Usage | None:
    if not (used := chunk.usage_metadata):
        return None
    output = (used.candidates_token_count or 0) + (used.thoughts_token_count or 0)
    return Usage(used.prompt_token_count or 0, output, used.cached_content_token_count or 0)


connect = Gemini
