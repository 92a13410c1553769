"""A query's result as JSON. DuckDB writes it, so no digit is lost on the way."""

from collections.abc import Iterator
from typing import Any

from llmbox.duck.database import Connection, identifier

_ROWS_AT_ONCE = 2048


def rows(
    connection: Connection, query: str, parameters: Any = None
) -> tuple[list[str], Iterator[tuple[bytes, int]]]:
    """The names; and the rows, a few at a time, as a JSON array of arrays with their count."""
    described = connection.execute(f"describe from ({query}\n)", parameters).fetchall()
    names = [each[0] for each in described]
    cells = [_plain(identifier(name), connection.sqltype(kind)) for name, kind, *_ in described]
    connection.execute(f"select json_array({', '.join(cells)}) from ({query}\n)", parameters)
    batches = iter(lambda: connection.fetchmany(_ROWS_AT_ONCE), [])
    return names, ((f"[{','.join([row[0] for row in x])}]".encode(), len(x)) for x in batches)


def _plain(value: str, kind: Any, depth: int = 0) -> str:
    """SQL that gives times as ISO strings and bytes as hex, however deep they lie."""
    if kind.id.startswith("timestamp"):
        return f"regexp_replace(replace({value}::varchar, ' ', 'T'), '\\+00$', 'Z')"
    if kind.id == "blob":
        return f"lower(hex({value}))"
    if kind.id == "float":
        return f"{value}::varchar::double"
    item = f"item_{depth}"
    if kind.id in ("list", "array"):
        inner = _plain(item, kind.children[0][1], depth + 1)
        return value if inner == item else f"list_transform({value}, lambda {item}: {inner})"
    if kind.id == "map":
        inner = _plain(item, kind.children[1][1], depth + 1)
        values = f"list_transform(map_values({value}), lambda {item}: {inner})"
        return value if inner == item else f"map(map_keys({value}), {values})"
    if kind.id == "struct" and all(name for name, _ in kind.children):
        fields = [(identifier(name), inner) for name, inner in kind.children]
        changed = [
            f"{name} := {plain}"
            for name, inner in fields
            if (plain := _plain(f"({value}).{name}", inner, depth)) != f"({value}).{name}"
        ]
        update = f"if({value} is null, null, struct_update({value}, {', '.join(changed)}))"
        return update if changed else value
    return value
