"""What a query does with which columns, as far as its parse tree shows."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

Node = dict[str, Any]

# Functions that would give a wrong result for numbers or dates that are held as text.
_BY_SECOND = {"arg_min", "arg_max", "min_by", "max_by"}
_RANKING = _BY_SECOND | {"min", "max", "greatest", "least", "sum", "avg", "mean", "median"}
_RANKING |= {"quantile", "quantile_cont", "quantile_disc", "+", "-", "*", "/"}
_MOST_SHOWN = 10_000


class Uses:
    """Names are in lower case. It is not known which table one belongs to.

    `tables` has the view that each alias stands for.
    """

    def __init__(self, tree: Node, tables: Mapping[str, str]) -> None:
        self.names: dict[str, str] = {}  # with the query's own spelling of each
        self.ranked: set[str] = set()  # those that it sorts, compares by size or computes with
        self.texts: set[str] = set()  # its string constants
        self.is_all = False  # it may use columns that it does not name
        self.rows_shown = _rows_shown(tree)
        self._tables = tables
        self._references: list[list[str]] = []
        self._joined_on: list[str] = []
        self.aliases: set[str] = set()
        self._sorted_by: list[Node] = []  # in ORDER BY ALL, a star is the result's columns
        for node in nodes(tree):
            self._take(node)
        # A table's own name stands for its whole row.
        self.is_all |= any(
            len(each) == 1 and each[0].lower() in tables for each in self._references
        )

    def names_left_for(self, view: str, elsewhere: Collection[str]) -> list[str]:
        """The columns that a table must have, given those that the others have."""
        own = [x[1] for x in self._references if x[1:] and self._tables.get(x[0].lower()) == view]
        bare = (x[0] for x in self._references if x[0].lower() not in self._tables)
        left = [each for each in bare if each.lower() not in {*elsewhere, *self.aliases}]
        return [*{each.lower(): each for each in (*self._joined_on, *own, *left)}.values()]

    def _take(self, node: Node) -> None:
        kind = str(node.get("type"))
        if kind == "COLUMN_REF":
            self._references.append(node["column_names"])
        elif kind == "VALUE_CONSTANT":
            self.texts.add(str(node["literal"].get("text")))
        elif node.get("alias") and "class" in node:
            inside = {x.lower() for each in nodes(node) for x in each.get("column_names", ())}
            self.aliases |= {node["alias"].lower()} - inside  # in sum(a) as a, there is a column a
        self._joined_on += node.get("using_columns", ())
        for name in (*node.get("column_names", ()), *node.get("using_columns", ())):
            self.names.setdefault(name.lower(), name)
        is_unnamed = kind in ("STAR", "POSITIONAL_REFERENCE", "PIVOT", "SHOW_REF") and not any(
            node is each for each in self._sorted_by
        )
        self.is_all |= bool(
            is_unnamed
            or node.get("ref_type") == "NATURAL"
            or (kind == "BASE_TABLE" and node.get("column_name_alias"))
        )
        operands = [each["expression"] for each in node.get("orders", ())]
        self._sorted_by += operands
        if node.get("function_name") in _RANKING:
            arguments = node.get("arguments") or node.get("children", ())
            given = [each.get("expression", each) for each in arguments]
            operands += given[1:2] if node["function_name"] in _BY_SECOND else given
        elif kind.startswith(("COMPARE_LESS", "COMPARE_GREATER", "COMPARE_BETWEEN")):
            operands += [node[side] for side in ("left", "right", "input") if side in node]
        self.ranked |= {x["column_names"][-1].lower() for x in operands if "column_names" in x}


def _rows_shown(tree: Node) -> int | None:
    """How many of a table's first rows the query gives, if it only shows or describes it."""
    select = tree["statements"][0]["node"]
    table = select.get("from_table", {})
    if table.get("show_type") == "DESCRIBE":
        return 0
    clauses = ("where_clause", "group_expressions", "having", "qualify", "sample")
    is_plain = (
        table.get("type") == "BASE_TABLE"
        and not (table.get("sample") or any(map(select.get, clauses)))
        and select["aggregate_handling"] == "STANDARD_HANDLING"
        and not select["cte_map"].get("map")
        and all(x["type"] in ("STAR", "COLUMN_REF") for x in select["select_list"])
        and not any(each.get("replace_list") for each in select["select_list"])
        and [each.get("limit_type") for each in select["modifiers"]] == ["ROW_COUNT"]
    )
    if not is_plain or select["modifiers"][0].get("offset"):
        return None
    limit = (select["modifiers"][0].get("limit") or {}).get("literal", {})
    is_few = limit.get("kind") == "INTEGER" and int(limit["text"]) <= _MOST_SHOWN
    return int(limit["text"]) if is_few else None


def nodes(tree: Any) -> Iterator[Node]:
    pending = [tree]
    while pending:
        node = pending.pop()
        yield from [node] if isinstance(node, dict) else []
        inner = node.values() if isinstance(node, dict) else node
        pending += [each for each in inner if isinstance(each, dict | list)]
