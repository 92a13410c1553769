"""YAML by the rules of version 1.2. By 1.1's, `on` and `NO` are booleans, and 22:22 is 1342.

PyYAML parses it, and values are built here from its events. Its own builder is for 1.1, refuses an
anchor that is used again, and needs a hundred times the file's size in memory.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

_MAX_DEPTH = 200
_FREE_EXPANSION, _MAX_EXPANSION = 10_000_000, 20  # in characters, and times the file's size
_TAG = "tag:yaml.org,2002:"
_SCALARS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "null": (r"~|null|Null|NULL|", lambda _: None),
    "bool": (r"true|True|TRUE|false|False|FALSE", lambda text: text.lower() == "true"),
    "int": (
        r"[-+]?(?:0|[1-9][0-9]*)|0x[0-9a-fA-F]+|0o[0-7]+",
        lambda text: int(text, 0),
    ),  # not 0644
    "float": (
        r"[-+]?(?:(?:\.[0-9]+|[0-9]+\.[0-9]*)(?:[eE][-+]?[0-9]+)?|[1-9][0-9]*[eE][-+]?[0-9]{1,2}"
        r"|\.(?:inf|Inf|INF))|\.(?:nan|NaN|NAN)",
        lambda text: float(re.sub(r"\.(?=[a-zIN]{3})|\.(?=NaN|NAN|INF)", "", text)),
    ),
}
_PLAIN = re.compile("|".join(f"(?P<{name}>{pattern})" for name, (pattern, _) in _SCALARS.items()))
_UNMARKED = {
    None,
    "!",
    *(_TAG + each for each in ("str", "seq", "map", "timestamp", "binary", "merge")),
}


def load(text: str, warn: Callable[[str, str], None]) -> Any:
    """Several documents are an array."""
    events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    builder = _Builder(events, max(_FREE_EXPANSION, _MAX_EXPANSION * len(text)), warn)
    try:
        starts = (each for each in events if isinstance(each, yaml.DocumentStartEvent))
        documents = [builder.value(next(events), 0) for _ in starts]
    except yaml.MarkedYAMLError as error:
        line = f", on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        start = error.context_mark and f" ({error.context} from line {error.context_mark.line + 1})"
        raise ValueError(f"{error.problem}{line}{start or ''}") from None
    except yaml.YAMLError as error:
        raise ValueError(error) from None
    documents = [each for each in documents if each is not None] or [None]
    return documents if len(documents) > 1 else documents[0]


class _Builder:
    def __init__(self, events: Iterator[Any], limit: int, warn: Callable[[str, str], None]) -> None:
        self._events, self._limit, self._warn = events, limit, warn
        self._anchors: dict[str, tuple[Any, int]] = {}  # each one's value, and its size
        self._size = 0  # of all so far, with what the aliases stand for

    def value(self, event: Any, depth: int) -> Any:
        """`!Ref x` is {"!Ref": "x"}."""
        if depth > _MAX_DEPTH:
            raise RecursionError
        if isinstance(event, yaml.AliasEvent):
            return self._aliased(event)
        before, tag = self._size, event.tag
        self._size += 2
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(value := event.value)
            found = _PLAIN.fullmatch(value) if event.implicit[0] else None
            kind = found.lastgroup if found else (tag or "").removeprefix(_TAG)
            if kind in _SCALARS:
                value, tag = _SCALARS[kind][1](value), None
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(each, depth + 1) for each in self._until(yaml.SequenceEndEvent)]
        else:
            value = self._mapping(depth + 1)
        value = value if tag in _UNMARKED else {tag.replace(_TAG, "!!"): value}
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        """Keys stay as they are written."""
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._until(yaml.MappingEndEvent):
            built, line = self.value(event, depth), event.start_mark.line + 1
            if isinstance(built, list | dict) and not isinstance(event, yaml.ScalarEvent):
                raise ValueError(f"a key is not plain text, on line {line}")
            key, value = getattr(event, "value", str(built)), self.value(next(self._events), depth)
            if key == "<<" and event.implicit[0]:
                for each in value if isinstance(value, list) else [value]:
                    if not isinstance(each, dict):
                        raise ValueError(f"only a mapping can be merged, on line {line}")
                    merged = each | merged
                continue
            if key in own:
                self._warn(
                    "repeated keys",
                    f"the key {key!r} is repeated on line {line}. Its last value was kept.",
                )
            own[key] = value
        return merged | own

    def _aliased(self, event: Any) -> Any:
        line = event.start_mark.line + 1
        if event.anchor not in self._anchors:
            fault = f"the alias *{event.anchor} has no anchor before it, or is inside it"
            raise ValueError(f"{fault}, on line {line}")
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > self._limit:
            fault = f"its aliases expand to over {self._limit:,} characters, as a bomb's would"
            raise ValueError(f"{fault}, on line {line}")
        return value

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event
