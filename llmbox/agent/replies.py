"""Finds the script in a reply's text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from llmbox.providers import tool
from llmbox.providers.protocol import ToolCall

# Without HTML blocks, a tag such as <plan> on the line above does not swallow the fence.
_markdown = MarkdownIt("commonmark", {"html": False}).disable("inline")
_GLUED = re.compile(
    r"(?im)^(?! {4}|\s*>)(.*[^`\s])[ \t]*(```(?:js|javascript)[ \t]*\n)(?=(?s:.*)```)"
)
_USES_SANDBOX = re.compile(r"\b(?:console|fs|stdin|http|env|mcp|proc|host|store)\.\w+|\bfetch\(")
_CALL = re.compile(
    r"(?<![`'\"])<(?P<tag>function_calls|tool_call|tool_use|invoke|function)"
    r"(?:>\s*(?=[<{]|\w+\s*[<({])|[ =][^>]*>)"
    r"(?s:.*?)(?:</(?P=tag)>|\Z)"
)
_CODE_IN_TAGS = re.compile(
    r"<(?:parameter(?: name=\"code\"|=code)|arg_key>code</arg_key>\s*<arg_value)>"
    r"\n?(.*?)\n?</(?:parameter|arg_value)>",
    re.DOTALL,
)
_JSON_START = re.compile(r"(?m)^[ \t]*(?:<\|python_tag\|>|\[TOOL_CALLS\])? ?(?=\{|\[\s*\{)")
_BEGINS_A_CALL = re.compile(rf'\s*\{{\s*"name"\s*:\s*"{tool.NAME}"\s*,\s*"(arguments|parameters)"')
_ARGUMENT_KEYS = ("arguments", "parameters", "input", "args", "action_input")
_ANNOUNCES = re.compile(r"(?i)\b(?:let me|let's|I'll|I will|I am going to)\b")
_LONGEST_LEAD = 200


@dataclass(frozen=True)
class Found:
    code: str | None  # None if it seems meant to be run, but that is not plain
    prose: str
    kept: str  # the reply as far as the script's end: models invent its output after that
    skipped_blocks: bool = False
    may_be_data: bool = False  # it is JSON that does not name the tool


def find_script(reply: str) -> Found | None:
    """The first backtick fence tagged js or javascript, or a near miss. None for an answer."""
    reply = re.sub(r"\r\n?", "\n", reply)
    mended = _GLUED.sub(r"\1\n\2", reply) if "```" in reply else reply
    lines, fences = mended.split("\n"), [*_fences(mended)]
    plain = [each for each in fences if each[1].markup[0] == "`" and not each[2]]
    scripts = [(span, token) for span, token, _ in plain if _tag(token) in ("js", "javascript")]
    prose = [*lines]
    for (start, end), _, _ in fences:
        prose[start:end] = [" " * len(each) for each in lines[start:end]]
    call = _CALL.search("\n".join(prose))
    if call and not (scripts and scripts[0][0][0] < mended.count("\n", 0, call.start())):
        return _written_call(mended, call.start())
    if scripts:
        return _fenced(lines, *scripts[0], skipped=len(scripts) > 1)
    if len(fences) == len(plain) == 1 and _tag(plain[0][1]) in ("ts", "typescript"):
        return _typescript(lines, *plain[0][:2])
    if len(fences) == len(plain) == 1 and _tag(plain[0][1]) in (
        "json",
        "",
        "tool_call",
        "tool_code",
    ):
        block = _fenced(lines, *plain[0][:2])
        found = _json_call(block.code or "", block.prose, mended)
        if block.kept.strip() == mended.strip():
            return found
        is_meant = found and not found.may_be_data and _ANNOUNCES.search(block.prose)
        return Found(None, block.prose, mended) if is_meant else None
    if bare := _JSON_START.search(mended):
        return _json_call(mended[bare.end() :], mended[: bare.start()].strip(), mended)
    return None


def may_be_quoted(found: Found, reply: str) -> bool:
    """Whether the script could be code that an answer shows."""
    goes_on = len(reply.replace("\r", "").strip()) > len(found.kept.strip())
    return bool(found.prose) and (goes_on or not _USES_SANDBOX.search(found.code or ""))


def _json_call(text: str, prose: str, reply: str) -> Found | None:
    """A call as JSON that ends the reply. An answer that quotes one has more to say."""
    try:
        calls = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return Found(None, prose, reply) if not prose and _BEGINS_A_CALL.match(text) else None
    calls = calls.get("tool_calls", [calls]) if isinstance(calls, dict) else calls
    if len(prose) > _LONGEST_LEAD or not (
        calls and isinstance(calls, list) and isinstance(call := calls[0], dict)
    ):
        return None
    call = call["function"] if isinstance(call.get("function"), dict) else call
    code, names = _code_in(call), (call.get(key) for key in ("name", "tool", "function", "action"))
    if code is not None and any(
        str(each).removeprefix("functions.") == tool.NAME for each in names
    ):
        return Found(code, prose, reply, len(calls) > 1)
    if code is not None and [*call] == ["code"] and _USES_SANDBOX.search(code):
        return Found(code, prose, reply, may_be_data=True)
    return None


def _code_in(call: dict[str, Any]) -> str | None:
    inner = next((call[key] for key in _ARGUMENT_KEYS if call.get(key)), call)
    inner = inner if isinstance(inner, str) else json.dumps(inner)
    code = tool.arguments_of(ToolCall("", "", inner)).get("code")
    return code if isinstance(code, str) else None


def _fences(reply: str) -> Iterator[tuple[list[int], Token, bool]]:
    """Each with its lines, and whether it is quoted."""
    quotes = 0
    for token in _markdown.parse(reply):
        if token.type in ("blockquote_open", "blockquote_close"):
            quotes += token.nesting
        elif token.type in ("fence", "code_block") and token.map:
            token.markup = token.markup or " "
            yield token.map, token, quotes > 0


def _tag(fence: Token) -> str:
    return "".join(fence.info.lower().split()[:1])


def _fenced(lines: list[str], span: list[int], fence: Token, skipped: bool = False) -> Found:
    code = fence.content.rstrip("\n")
    is_closed = lines[span[1] - 1].lstrip().startswith(fence.markup) and span[1] - span[0] > 1
    code = code if is_closed else code.removesuffix(fence.markup)
    return Found(code, "\n".join(lines[: span[0]]).strip(), "\n".join(lines[: span[1]]), skipped)


def _typescript(lines: list[str], span: list[int], fence: Token) -> Found | None:
    """An answer may well quote TypeScript, but then it has more to say."""
    found, uses_sandbox = _fenced(lines, span, fence), _USES_SANDBOX.search(fence.content)
    if "".join(lines[span[1] :]).strip() or len(found.prose) > _LONGEST_LEAD:
        return None
    if not found.prose:
        return found if uses_sandbox else Found(None, "", found.kept)
    return Found(None, found.prose, found.kept) if uses_sandbox else None


def _written_call(reply: str, start: int) -> Found | None:
    """A call of a tool as text, which its server should have parsed."""
    call = _CALL.match(reply, start)
    if not call or (reply[:start].rpartition("\n")[2].strip() and reply[call.end() :].strip()):
        return None  # in mid-sentence, it is only mentioned
    code = None
    if tool.NAME in call[0] and (tagged := _CODE_IN_TAGS.search(call[0])):
        code = tagged[1]
    elif tool.NAME in call[0]:
        text = call[0][call[0].find("{") : call[0].rfind("}") + 1]
        code = _code_in(tool.arguments_of(ToolCall("", "", text)))
    skipped = call[0].count(tool.NAME) > 1 or bool(_CALL.search(reply, call.end()))
    return Found(code, reply[:start].strip(), reply[: call.end()], skipped)
