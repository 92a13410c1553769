"""Finds the files that a query names, and puts a view in the place of each.

This is for finding files and for clear refusals. Safety comes from DuckDB having no others.
"""

import functools
import json
import os
import re
from collections.abc import Collection
from typing import Any, NamedTuple

import duckdb

from llmbox.duck.database import Connection, errors, literal
from llmbox.errors import CallError
from llmbox.sql.narrowing import Demand, demands
from llmbox.sql.uses import Uses, nodes

Node = dict[str, Any]
_READERS = re.compile(
    r"read_(csv|json|ndjson|json_objects|ndjson_objects|parquet|xlsx)(_auto)?|parquet_scan|sqlite_scan|logs"
)
_HARMLESS = {"generate_series", "json_each", "json_tree", "range", "repeat", "unnest"}
_SCRIPT_ROWS = "$"  # in place of a function's name
LOGS = "logs"
_QUOTED_OR_PARAMETER = re.compile(
    r"""'[^']*'|"[^"]*"|--.*|/\*[\s\S]*?\*/|\$(\w*)\$[\s\S]*?\$\1\$|\$\w+"""
)
_MAX_TABLES = 200
_INTERPOLATING = ("median", "quantile_cont", "percentile_cont", "mad")
INEXACT = "_llmbox_inexact"  # a macro that makes a DECIMAL a DOUBLE


class Table(NamedTuple):
    """`options` has each one's SQL."""

    view: str
    sources: list[str]
    function: str
    options: dict[str, str]

    @property
    def parameter(self) -> str | None:
        """Its name, if it is the script's own rows."""
        return self.sources[0][1:] if self.function == _SCRIPT_ROWS else None

    @property
    def is_handed_over(self) -> bool:
        """By the script's isolate, as lines of JSON."""
        return self.function in (_SCRIPT_ROWS, LOGS)


class Query:
    def __init__(self, text: str, candidates: Collection[str] = ()) -> None:
        """`candidates` are the parameters that hold rows, and so may stand where a table goes."""
        self.tables: list[Table] = []
        self._aliases: dict[str, str] = {}  # the view that each stands for
        self._candidates = {f"${name}" for name in candidates}
        with errors(), parser().cursor() as self._parser:
            if candidates:  # only a name can stand there, so try them all as names
                self._visit(self._tree(_as_names(text, self._candidates)), frozenset())
                self._candidates &= {each.sources[0] for each in self.tables}
                text, self.tables = _as_names(text, self._candidates), []
            tree = self._tree(text)
            self._visit(tree, frozenset())
            self.uses = Uses(tree, self._aliases)
            self._make_inexact(tree)
            self._parsed, self.text = tree, self._text(tree)

    @functools.cached_property
    def demands(self) -> list[Demand]:
        """A query that names its columns has none, so that the next query can use its table too."""
        if not self.uses.is_all:
            return []
        with errors(), parser().cursor() as self._parser:
            self._parser.execute("set TimeZone = 'UTC'")
            return demands(self._parsed, self.uses, self._evaluate)

    def _tree(self, text: str) -> Node:
        tree: Node = json.loads(self._ask("json_serialize_sql", text))
        if tree["error"]:
            kinds = [each.type.name for each in self._parser.extract_statements(text)]
            if "MULTI" in kinds and re.search(r"(?i)\bpivot\b", text):
                raise _refusal("a PIVOT must list its values, as in ON region IN ('n', 's')")
            raise _refusal(
                "it runs one SELECT, and no COPY, ATTACH, INSTALL, LOAD, SET or other statement."
                " A file or 'shop.db/table' is named where a table goes, and fs.writeRows writes"
            )
        if len(tree["statements"]) != 1:
            raise _refusal(f"it runs one SELECT, and was given {len(tree['statements'])}")
        return tree

    def _text(self, tree: Node) -> str:
        return self._ask("json_deserialize_sql", json.dumps(tree))

    def _ask(self, function: str, text: str) -> str:
        return str(self._parser.execute(f"select {function}({literal(text)})").fetchall()[0][0])

    def _visit(self, node: Any, ctes: frozenset[str]) -> None:
        if isinstance(node, dict):
            ctes |= {each["key"].lower() for each in node.get("cte_map", {}).get("map", ())}
            if node.get("type") == "BASE_TABLE":
                name = ".".join(node["qualified_name"]["path"])
                if name in self._candidates:
                    self._replace(node, [name], _SCRIPT_ROWS, {}, name[1:])
                elif name.lower() not in ctes:
                    self._replace(
                        node, [name], "", {}, os.path.basename(name).lstrip(".").partition(".")[0]
                    )
            elif node.get("type") == "TABLE_FUNCTION":
                self._function(node)
        for inner in node.values() if isinstance(node, dict) else node:
            if isinstance(inner, dict | list):
                self._visit(inner, ctes)

    def _function(self, node: Node) -> None:
        if (name := node["function"]["function_name"].lower()) in _HARMLESS:
            return
        if not _READERS.fullmatch(name):
            raise _refusal(f"{name}() is not available. Name a table's file, as in FROM 'a.csv'")
        unnamed, options = [], {}
        for argument in node["function"]["arguments"]:
            key, value = argument.get("name"), argument["expression"]
            if value["type"] == "COMPARE_EQUAL" and value["left"]["type"] == "COLUMN_REF":
                key, value = value["left"]["column_names"][0], value["right"]
            if key:
                options[key.lower()] = self._expression(value)
            else:
                unnamed.append(_names(value))
        if len(unnamed) != 1 + (name == "sqlite_scan") or not all(unnamed):
            raise _refusal(f"{name}() takes a file's name, or a list of them, and named options")
        sources = ["/".join([each, *unnamed[1]]) if unnamed[1:] else each for each in unnamed[0]]
        self._replace(node, sources, name, options, name)

    def _replace(
        self, node: Node, sources: list[str], function: str, options: dict[str, str], alias: str
    ) -> None:
        wanted = (sources, function, options)
        if not (table := next((each for each in self.tables if each[1:] == wanted), None)):
            if len(self.tables) == _MAX_TABLES:
                raise _refusal(f"it names over {_MAX_TABLES} tables. Use a glob")
            is_taken = any(each.view.lower() == sources[0].lower() for each in self.tables)
            view = sources[0] + f" ({len(self.tables) + 1})" * (is_taken or not sources[0])
            self.tables.append(table := Table(view, *wanted))
        kept: Node = {key: node[key] for key in ("sample", "column_name_alias") if key in node}
        kept["alias"] = node.get("alias") or alias
        self._aliases[kept["alias"].lower()] = table.view
        node.clear()
        node |= kept | {"type": "BASE_TABLE", "table_name": table.view}

    def _make_inexact(self, tree: Node) -> None:
        """DuckDB cuts a median of decimals to their own scale: that of 0.1 and 0.2 is 0.1."""

        def calls_in(node: Node) -> list[Node]:
            return [x for x in nodes(node) if x.get("function_name") in _INTERPOLATING]

        for item in [item for each in nodes(tree) for item in each.get("select_list", ())]:
            if not item["alias"] and calls_in(item):
                item["alias"] = self._expression(item)
        for call in calls_in(tree):
            orders = (call.get("order_bys") or {}).get("orders")  # as in WITHIN GROUP
            for holder in (orders or call.get("arguments") or [])[:1]:
                [statement] = self._tree(f"select {INEXACT}(1)")["statements"]
                [wrapper] = statement["node"]["select_list"]
                wrapper["arguments"][0]["expression"] = holder["expression"]
                holder["expression"] = wrapper

    def _evaluate(self, sql: str, value: Node) -> object:
        question = f"select {sql.replace('#', self._expression(value))}"
        return self._parser.execute(question).fetchall()[0][0]

    def _expression(self, value: Node) -> str:
        tree = self._tree("select 1")
        tree["statements"][0]["node"]["select_list"] = [value | {"alias": ""}]
        return self._text(tree).removeprefix("SELECT ")


@functools.cache
def parser() -> Connection:
    return duckdb.connect(config={"threads": 1, "enable_external_access": False})


def _as_names(text: str, parameters: Collection[str]) -> str:
    return _QUOTED_OR_PARAMETER.sub(lambda x: f'"{x[0]}"' if x[0] in parameters else x[0], text)


def _names(value: Node) -> list[str]:
    if value["type"] == "VALUE_CONSTANT" and value["literal"]["kind"] == "STRING":
        return [value["literal"]["text"]]
    if value["type"] == "COLUMN_REF":  # in double quotes
        return [".".join(value["column_names"])]
    if value.get("function_name") == "list_value":
        return [name for each in value["arguments"] for name in _names(each["expression"])]
    raise _refusal("a file's name must be written out in it, and not computed or a parameter")


def _refusal(reason: str) -> CallError:
    return CallError("EACCES", reason)
