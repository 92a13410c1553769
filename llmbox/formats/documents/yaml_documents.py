"""YAML by the rules of version 1.2. By 1.1's, `on` and `NO` are booleans, and 22:22 is 1342."""

import re
from collections.abc import Callable
from typing import Any, ClassVar

import yaml

_MAX_DEPTH = 200
_FREE_EXPANSION, _MAX_EXPANSION = 10_000_000, 20  # in characters, and times the file's size
_TAG = "tag:yaml.org,2002:"
_PLAIN = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]*)|0x[0-9a-fA-F]+|0o[0-7]+",  # 0644 and 007 stay text
    "float": r"[-+]?(?:(?:\.[0-9]+|[0-9]+\.[0-9]*)(?:[eE][-+]?[0-9]+)?|"
    r"\.(?:inf|Inf|INF))|\.(?:nan|NaN|NAN)",
    "merge": "<<",
}
_Base: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_Base):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar = {
        None: [(_TAG + name, re.compile(f"(?:{each})$")) for name, each in _PLAIN.items()]
    }
    yaml_constructors: ClassVar = {
        _TAG + name: _Base.yaml_constructors[_TAG + name]
        for name in ("null", "bool", "int", "float", "str", "seq", "map")
    }

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[str, Any]:
        """Keys stay as they are written."""
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise ValueError(f"a key is not plain text, on line {key.start_mark.line + 1}")
            if key.value in seen and key.value != "<<" and not hasattr(node, "is_merged"):
                where = f"the key {key.value!r} is repeated on line {key.start_mark.line + 1}"
                self.warn("repeated keys", f"{where}. Its last value was kept.")
            seen.add(key.value)
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep) for key, value in node.value}

    def flatten_mapping(self, node: Any) -> None:
        if any(key.tag == _TAG + "merge" for key, _ in node.value):
            node.is_merged = True
        super().flatten_mapping(node)

    def tagged(self, node: Any) -> Any:
        """`!Ref x` is {"!Ref": "x"}."""
        value: Any = node.value
        if isinstance(node, yaml.SequenceNode):
            value = self.construct_sequence(node, deep=True)
        elif isinstance(node, yaml.MappingNode):
            value = self.construct_mapping(node, deep=True)
        is_known = node.tag in (_TAG + "timestamp", _TAG + "binary", _TAG + "merge")
        return value if is_known else {node.tag.replace(_TAG, "!!"): value}


_Loader.add_constructor(None, _Loader.tagged)


def load(text: str, warn: Callable[[str, str], None]) -> Any:
    """Several documents are an array."""
    loader = _Loader(text)
    loader.warn = warn
    try:
        _require_bounded(text)
        documents = [loader.get_data() for _ in iter(loader.check_data, False)]
    except yaml.MarkedYAMLError as error:
        line = f", on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        start = error.context_mark and f" ({error.context} from line {error.context_mark.line + 1})"
        raise ValueError(f"{error.problem}{line}{start or ''}") from None
    except (yaml.YAMLError, KeyError) as error:
        raise ValueError(error) from None
    documents = [each for each in documents if each is not None] or [None]
    return documents if len(documents) > 1 else documents[0]


def _require_bounded(text: str) -> None:
    """Measures what the aliases stand for, before anything is built."""
    limit, size = max(_FREE_EXPANSION, _MAX_EXPANSION * len(text)), 0
    sizes: dict[str | None, int] = {}
    open_: list[tuple[str | None, int]] = []  # each one's anchor, and the size before it
    for event in yaml.parse(text, _Base):
        if isinstance(event, yaml.CollectionStartEvent):
            open_.append((event.anchor, size))
            sizes[event.anchor] = limit + 1  # inside itself, it has no end
            size += 2
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_.pop()
            sizes[anchor] = size - before
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 2
            size += sizes[event.anchor]
        if len(open_) > _MAX_DEPTH:
            raise RecursionError
        if size > limit:
            reason = f"its aliases expand to over {limit:,} characters, as a bomb's would"
            mark: Any = event.start_mark
            raise ValueError(f"{reason}, on line {mark.line + 1}")
