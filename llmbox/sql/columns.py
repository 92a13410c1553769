"""Names and types for the staged columns."""

import json
from collections.abc import Callable

from llmbox.duck.database import Connection, literal
from llmbox.sql.column_types import NUMBERS, TIMES, Column, Kind, kind_of, nested_type
from llmbox.sql.staging import Slot
from llmbox.system.wording import quoted

Warn = Callable[[str, str], None]
_GLANCE = 200  # rows, which show most columns of text for what they are


def distinct_names(names: list[str], warn: Warn) -> list[str]:
    given: dict[str, str] = {}
    wanted = {name.lower() for name in names}
    for at, name in enumerate(names, 1):
        free, count = name or f"column_{at}", 1
        while free.lower() in given or (free != name and free.lower() in wanted):
            free = f"{name or 'column'}_{(count := count + 1)}"
        if free != name:
            message = (
                f"SQL cannot tell the column {name!r} from another by its name: it is {free!r}."
            )
            warn("renamed columns", message)
        given[free.lower()] = free
    return [*given.values()]


def infer(connection: Connection, table: str, slots: list[Slot]) -> list[Column]:
    def kinds(rows: str, some: list[Slot]) -> dict[str, Kind]:
        cells = [f"bit_or({kind_of(each.cell, _possible(each))})" for each in some]
        found = (
            connection.execute(f"select {', '.join(cells)} from {rows}").fetchall()[0]
            if some
            else ()
        )
        return {slot.cell: Kind(each or 0) for slot, each in zip(some, found, strict=True)}

    found = kinds(f"(from {table} limit {_GLANCE})", slots)
    found |= kinds(table, [each for each in slots if Kind.TEXT not in found[each.cell]])
    blank = {each.cell: Kind.TEXT for each in slots if each.structure == "VARCHAR"}  # not null
    return [Column(found[each.cell] or blank.get(each.cell, Kind(0))) for each in slots]


def _possible(slot: Slot) -> Kind:
    """A string in JSON is never taken for a number."""
    if slot.is_text:
        return ~Kind.TEXT
    if slot.structure in ("VARCHAR", "NULL"):
        return TIMES
    return Kind(0) if is_nested(slot) or slot.structure == "JSON" else NUMBERS | Kind.BOOLEAN


def is_nested(slot: Slot) -> bool:
    return not (slot.is_text or isinstance(slot.structure, str))


def nested_cast(connection: Connection, table: str, slot: Slot) -> str:
    def cast(integer: str) -> str:
        shape = json.dumps(nested_type(slot.structure, integer))
        return f"json_transform({slot.cell}, {literal(shape)})"

    [(fits,)] = connection.execute(  # a value that does not fit becomes null
        f"select bool_and(to_json({cast('BIGINT')}) = to_json({cast('HUGEINT')})) from {table}"
        f" where regexp_matches({slot.cell}, '[0-9]{{19}}')"
    ).fetchall()
    return cast("HUGEINT" if fits is False else "BIGINT")


def explain_text(connection: Connection, table: str, name: str, slot: Slot, warn: Warn) -> None:
    """If it is mostly numbers. Within one CSV or sheet, the reader has said so already."""
    cell = slot.cell
    is_odd = f"try_cast({cell} as double) is null"
    [(odd, filled, example)] = connection.execute(
        f"select count({cell}) filter ({is_odd}), count({cell}), first({cell}) filter"
        f" ({cell} is not null and {is_odd}) from {table}"
    ).fetchall()
    if 0 < 2 * odd <= filled or (slot.structure == "JSON" and odd < filled):
        which = (
            f"{odd:,} of its values are not numbers, such as {quoted(example)}"
            if odd
            else "some of its numbers are strings"
        )
        warn(
            "numeric columns with other cells",
            f"the column {name!r} is text, since {which}. Use try_cast for its numbers.",
        )
