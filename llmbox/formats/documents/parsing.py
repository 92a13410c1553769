"""A JSON, YAML, TOML, XML or HTML file as one value, in JSON for runtime/json.js."""

import codecs
import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from llmbox.errors import CallError
from llmbox.formats.html.tables import is_page
from llmbox.formats.json.values import COMMENT, LAST_COMMA, without
from llmbox.formats.parts import SAMPLE_SIZE
from llmbox.sources.content import Content
from llmbox.sources.file_kinds import PACKED, is_url, without_query

MAX_DOCUMENT_MB = 100
_ENDING = re.compile(rf"\.(\w+?)(?:{PACKED})?$")
_BY_ENDING = {
    "json": "json",
    "jsonc": "json",
    "yaml": "yaml",
    "yml": "yaml",
    "toml": "toml",
    "xml": "xml",
    "html": "html",
    "htm": "html",
}
_BY_START = {b"{": "json", b"[{": "json", b"<": "xml", b"---": "yaml", b"%YAML": "yaml"}


def as_json(content: Content, kind: str | None, encoding: str | None) -> str:
    limit = MAX_DOCUMENT_MB << 20
    if (content.size or 0) > limit or len(content.head(limit + 1)) > limit:
        space = "http" if is_url(content.name) else "fs"
        advice = f"For records in JSON, use {space}.rows, with {{path}} if they are under a key"
        raise content.error("EFBIG", f"{space}.data takes up to {MAX_DOCUMENT_MB} MB. {advice}")
    kind = _BY_ENDING.get(kind.lower()) if kind else _kind_of(content)
    if not kind:
        raise content.error("EINVAL", 'pass {format: "json"}, or "yaml", "toml", "xml" or "html"')
    try:
        value = _PARSERS[kind](content, encoding)
        return json.dumps(value, default=lambda moment: moment.isoformat())
    except RecursionError:
        raise content.error("EBADMSG", "it is nested too deeply") from None
    except CallError:
        raise
    except ValueError as error:
        raise content.error("EBADMSG", f"it is not valid {kind.upper()}: {error}") from None


def _kind_of(content: Content) -> str | None:
    """A server may give a page, whatever was asked for, and may call anything by the wrong type."""
    start = content.head(1000).lstrip(b"\xef\xbb\xbf \t\r\n")
    ending = _ENDING.search(without_query(content.name).lower())
    by_ending = _BY_ENDING.get(ending[1] if ending else "")
    by_start = next((kind for mark, kind in _BY_START.items() if start.startswith(mark)), None)
    if (
        by_start == "xml"
        and not by_ending
        and is_page(start[:SAMPLE_SIZE].decode(errors="replace"))
    ):
        return "html"
    if not content.remote:
        return by_ending or by_start
    by_type = _BY_ENDING.get(re.split("[/+-]", content.remote.media_type)[-1])
    if by_type == "html" and by_start == "json":
        return by_start
    return by_ending or by_type or by_start or "json"


def _text(content: Content, encoding: str | None) -> str:
    return "".join(content.decode(content.unpacked(), encoding))


def _json(content: Content, encoding: str | None) -> Any:
    def checked(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            content.warn("repeated keys", f"the key {key!r} is repeated. Its last value was kept.")
        return found

    text = _text(content, encoding)
    with suppress(json.JSONDecodeError):
        return json.loads(text, object_pairs_hook=checked)
    text = without(LAST_COMMA, without(COMMENT, text))
    try:
        return json.loads(text, object_pairs_hook=checked)
    except json.JSONDecodeError as error:
        advice = ". For several values, use fs.rows" * (error.msg == "Extra data")
        raise ValueError(f"{error.msg}, on line {error.lineno}{advice}") from None


def _yaml(content: Content, encoding: str | None) -> Any:
    from llmbox.formats.documents import yaml_documents

    return yaml_documents.load(_text(content, encoding), content.warn)


def _toml(content: Content, encoding: str | None) -> Any:
    text = _text(content, encoding)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        last = f"line {text.rstrip().count(chr(10)) + 1}, the last"
        raise ValueError(str(error).replace("end of document", last)) from None


def _xml(content: Content, encoding: str | None) -> Any:
    """Unless told otherwise, expat follows the file's own declaration of its encoding."""
    from xml.parsers.expat import ExpatError

    import xmltodict

    is_marked = content.head(3).startswith(codecs.BOM_UTF8)
    data = _text(content, encoding) if encoding or is_marked else b"".join(content.unpacked())
    try:
        return xmltodict.parse(data, disable_entities=True)
    except (ExpatError, LookupError) as error:
        raise ValueError(error) from None
    except ValueError as error:
        if "entities" not in str(error):
            raise
        reason = "it declares entities, which could expand without limit. Read it with fs.read"
        raise content.error("EBADMSG", reason) from None


def _html(content: Content, encoding: str | None) -> Any:
    from llmbox.formats.html.pages import readable

    return readable(content, encoding)


_PARSERS: dict[str, Callable[[Content, str | None], Any]] = {
    "json": _json,
    "yaml": _yaml,
    "toml": _toml,
    "xml": _xml,
    "html": _html,
}
