"""What a script gets from a tool's result."""

import json
from typing import Any

from mcp import types

from llmbox.errors import CallError
from llmbox.notes import Note
from llmbox.redaction.masking import Mask
from llmbox.sandbox.capability import Result
from llmbox.system.clipping import clip
from llmbox.system.wording import cut

_MAX_SHOWN = 10_000


async def outcome(result: types.CallToolResult, target: str, mask: Mask) -> Result:
    blocks = [_text_of(block) for block in result.content]
    texts = [each for each in blocks if each is not None]
    structured = ""
    if result.structured_content is not None:
        structured = await mask.long(json.dumps(result.structured_content, ensure_ascii=False))
        texts = texts if result.is_error else _news(texts, result.structured_content)
    text = await mask.long("\n".join(texts))
    if result.is_error:
        raise CallError(
            "ERR_MCP_TOOL", f"mcp.{target} failed: {cut(text or structured, _MAX_SHOWN)}"
        )
    left_out = f"mcp.{target} also gave a picture, sound or other binary data, which was left out."
    notes = [Note(left_out)] if None in blocks else []
    if structured and text:
        notes.append(Note(f"mcp.{target} also said: {clip(text, _MAX_SHOWN)}"))
    return Result({"structured": bool(structured)}, structured or text, notes)


def _news(texts: list[str], structured: Any) -> list[str]:
    """Those that are no copy. SDKs wrap a bare value in an object, and give each item a block."""
    copies = [structured]
    if isinstance(structured, dict) and len(structured) == 1:
        copies += structured.values()
    items = copies[-1] if isinstance(copies[-1], list) else []
    news, matched = [], 0
    for text in texts:
        readings = (text, _parsed(text))
        if matched < len(items) and items[matched] in readings:
            matched += 1
        elif text.strip() and not any(each in readings for each in copies):
            news.append(text)
    return news


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _text_of(block: types.ContentBlock) -> str | None:
    match block:
        case types.TextContent():
            return block.text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return str(block.uri)
    return None
