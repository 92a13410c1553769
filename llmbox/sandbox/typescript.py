"""JSON Schemas as TypeScript. A schema may be anything a server sends."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from llmbox.system.wording import cut

_MAX_DEPTH = 6
_MAX_PARTS = 400  # in one schema, however often its references fan out
_PLAIN = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}


def identifiers(names: Iterable[str]) -> dict[str, str]:
    """For each name, one that can follow a dot, unless another already has it."""
    chosen = {name: name for name in names}
    taken = set(chosen)
    for name in chosen:
        if (plain := re.sub(r"[^\w$]|^(?=\d)", "_", name)) not in taken:
            taken.add(plain)
            chosen[name] = plain
    return chosen


def key(name: str) -> str:
    return name if name.isidentifier() else json.dumps(name)


def one_line(text: object, limit: int) -> str:
    """Fit for a comment of either kind, inside a Markdown fence."""
    line = " ".join(str(text).split()).replace("*/", "* /").replace("```", "`")
    return cut(line, limit)


def declaration(name: str, description: str | None, takes: Any, gives: Any) -> str:
    optional = "" if takes.get("required") else "?"
    result = type_of(gives) if gives else "string | object"
    signature = f"{key(name)}(input{optional}: {type_of(takes)}): Promise<{result}>;"
    return f"// {one_line(description, 1000)}\n{signature}" if description else signature


def type_of(schema: Any) -> str:
    return _Writer(schema).type_of(schema)


class _Writer:
    def __init__(self, root: Any) -> None:
        self._root = root
        self._parts = 0

    def type_of(self, schema: Any, within: tuple[int, ...] = ()) -> str:
        self._parts += 1
        schema = self._resolve(schema)
        too_far = len(within) > _MAX_DEPTH or self._parts > _MAX_PARTS or id(schema) in within
        if too_far or not isinstance(schema, Mapping):
            return "any"
        within = (*within, id(schema))
        if values := [schema["const"]] if "const" in schema else _items(schema, "enum"):
            return one_line(" | ".join(json.dumps(e, ensure_ascii=False) for e in values), 2000)
        if "properties" not in schema:
            for word, joint in (("anyOf", " | "), ("oneOf", " | "), ("allOf", " & ")):
                if options := _items(schema, word):
                    return joint.join(dict.fromkeys(self.type_of(e, within) for e in options))
        kinds = _items(schema, "type") or [
            schema.get("type", "object" if "properties" in schema else "")
        ]
        return " | ".join(self._kind(str(kind), schema, within) for kind in kinds)

    def _kind(self, kind: str, schema: Mapping[str, Any], within: tuple[int, ...]) -> str:
        if kind == "array":
            if fixed := _items(schema, "prefixItems"):
                return f"[{', '.join(self.type_of(each, within) for each in fixed)}]"
            item = self.type_of(schema.get("items"), within)
            return f"{item}[]" if item.isalpha() else f"Array<{item}>"
        if kind != "object":
            return _PLAIN.get(kind, "null" if kind == "null" else "any")
        if not isinstance(properties := schema.get("properties"), Mapping):
            return f"Record<string, {self.type_of(schema.get('additionalProperties'), within)}>"
        required = _items(schema, "required")
        members = []
        for name, each in properties.items():
            mark = "" if name in required else "?"
            members.append(f"{key(name)}{mark}: {self.type_of(each, within)}{note(each)}")
        return f"{{ {'; '.join(members)} }}" if members else "{}"

    def _resolve(self, schema: Any) -> Any:
        if not (isinstance(schema, Mapping) and isinstance(pointer := schema.get("$ref"), str)):
            return schema
        found = self._root if pointer.startswith("#") else None
        for step in pointer.split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            found = found.get(step) if isinstance(found, Mapping) else None
        return found


def _items(schema: Mapping[str, Any], word: str) -> list[Any]:
    return found if isinstance(found := schema.get(word), list) else []


def note(schema: Any) -> str:
    if not isinstance(schema, Mapping):
        return ""
    notes = [schema[word] for word in ("description", "format") if schema.get(word)]
    if schema.get("default") is not None:
        notes.append(f"default {json.dumps(schema['default'], ensure_ascii=False)}")
    return f" /* {'; '.join(one_line(each, 300) for each in notes)} */" if notes else ""
