"""What a query's WHERE demands of a log's entries, so that the others need not become rows.

DuckDB still applies the whole WHERE. So a demand may let too many entries through, but never too
few, and a row in which its column is NULL must fail it. logs/entries/demands.js tests them.
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import duckdb

from llmbox.sql.uses import Node, Uses, nodes

# Gives the value of some SQL in which # stands for an expression.
Evaluate = Callable[[str, Node], object]

_ENTRY_TEXTS = ("message", "text")
_OTHERS = ("path", "line", "pattern")  # of a log's own columns
_CASE = ("lower", "upper")
_LIKE = ("~~", "~~*")
_CONSTANT = re.compile(r"CONSTANT|CAST|TYPE|[-+]|trunc|to_\w+s")  # the last two make intervals
_BOUNDS = {"GREATERTHAN": ("least",), "LESSTHAN": ("most",), "EQUAL": ("least", "most")}
_MIRRORED = {"least": "most", "most": "least"}
_IS_ONLY_TEXT = " and ".join(
    f"try_cast(# as {each}) is null" for each in ("double", "boolean", "timestamptz", "time")
)


class Demand(NamedTuple):
    column: str  # in lower case
    kind: Literal["among", "holds", "least", "most"]
    value: list[str] | str | float


def demands(tree: Node, uses: Uses, evaluate: Evaluate) -> list[Demand]:
    """There are none unless the query reads one table, once, and nothing comes before its WHERE."""
    select = tree["statements"][0]["node"]
    table = select.get("from_table", {})
    is_simple = (
        [each for each in nodes(tree) if each.get("type") == "BASE_TABLE"] == [table]
        and not (table.get("sample") or table.get("column_name_alias") or select.get("sample"))
        and not select["cte_map"].get("map")
    )
    if not is_simple or not select["where_clause"]:
        return []
    reader = _Conditions(table["alias"].lower(), uses, evaluate)
    return [*reader.demands(select["where_clause"])]


class _Conditions:
    def __init__(self, alias: str, uses: Uses, evaluate: Evaluate) -> None:
        self._alias, self._uses, self._evaluate = alias, uses, evaluate

    def demands(self, condition: Node) -> Iterator[Demand]:
        kind, function = condition["type"], condition.get("function_name")
        if kind == "CONJUNCTION_AND":
            for each in condition["children"]:
                yield from self.demands(each)
        elif kind == "COMPARE_IN":
            yield from self._among(condition["children"][0], condition["children"][1:])
        elif kind == "COMPARE_BETWEEN":
            yield from self._bound(condition["input"], "least", condition["lower"])
            yield from self._bound(condition["input"], "most", condition["upper"])
        elif function in (*_LIKE, "contains"):
            yield from self._holds(_arguments(condition), is_like=function in _LIKE)
        elif sides := _BOUNDS.get(kind.removeprefix("COMPARE_").removesuffix("OREQUALTO")):
            left, right = condition["left"], condition["right"]
            for side in sides:
                yield from self._bound(left, side, right)
                yield from self._bound(right, _MIRRORED[side], left)
            yield from self._among(left, [right]) if kind == "COMPARE_EQUAL" else ()

    def _among(self, subject: Node, choices: list[Node]) -> Iterator[Demand]:
        """Only of texts that no number, truth value or time is equal to."""
        column, texts = self._column(_in_any_case(subject)), [*map(_text, choices)]
        is_text = all(x and x.isascii() for x in texts) and column not in (None, "time")
        if column and is_text and all(self._value(_IS_ONLY_TEXT, each) for each in choices):
            yield Demand(column, "among", texts)

    def _holds(self, arguments: list[Node], is_like: bool) -> Iterator[Demand]:
        if len(arguments) == 2:
            column, text = self._column(_in_any_case(arguments[0])), _text(arguments[1])
            needle = max(re.findall("[ -$&-^`-~]+" if is_like else "[ -~]+", text) or [""], key=len)
            if column in _ENTRY_TEXTS and needle:
                yield Demand(column, "holds", needle)

    def _bound(self, subject: Node, side: str, limit: Node) -> Iterator[Demand]:
        column = self._column(subject)
        if column == "time":
            value = self._value("epoch_ms((#)::timestamptz)", limit)
        elif column and column not in ("level", *_ENTRY_TEXTS):
            is_number = limit.get("literal", {}).get("kind") in ("INTEGER", "NUMERIC")
            value = self._value("(#)::double", limit) if is_number else None
        else:
            return
        if isinstance(value, int | float):
            yield Demand(column, "least" if side == "least" else "most", value)

    def _column(self, node: Node) -> str | None:
        """None if it may be an alias, a part of a struct, or a column that SQL renamed."""
        *table, name = [each.lower() for each in node.get("column_names") or [""]]
        if name in ("time", "level", *_ENTRY_TEXTS):
            return name if table in ([], [self._alias]) else None
        is_other = name in (*_OTHERS, *self._uses.aliases) or re.search(r"_\d+$", name)
        return name if name.isascii() and name and not (table or is_other) else None

    def _value(self, sql: str, node: Node) -> object:
        kinds = (x.get("function_name") or x["class"] for x in nodes(node) if "class" in x)
        try:
            return self._evaluate(sql, node) if all(map(_CONSTANT.fullmatch, kinds)) else None
        except duckdb.Error:  # which the query itself will report
            return None


def _arguments(call: Node) -> list[Node]:
    return [each["expression"] for each in call.get("arguments", ())]


def _in_any_case(node: Node) -> Node:
    inner = _arguments(node) if node.get("function_name") in _CASE else []
    return inner[0] if len(inner) == 1 else node


def _text(node: Node) -> str:
    literal = node.get("literal", {})
    return str(literal["text"]) if literal.get("kind") == "STRING" else ""
