"""The columns of a table or the keys of JSON records, from a sample that is already bounded."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from llmbox.errors import CallError
from llmbox.formats import tables
from llmbox.formats.cells import columns as cells
from llmbox.formats.grid import totals
from llmbox.formats.parts import Cells, Names, TableOptions
from llmbox.preview import json_samples, summaries
from llmbox.preview.findings import Column, Profile
from llmbox.sources.content import Content

_MAX_ROWS, _MAX_CELLS, _MAX_COLUMNS = 2000, 12_000, 300
_OF_SUMS = {each.name for each in totals.DOUBTS}  # which part of a table cannot settle
_MAX_DEPTH, _FEW_KEYS = 4, 40


def of_table(content: Content, is_whole: bool, sheet: str | None = None) -> Profile:
    name = content.name
    table = [Names([])]
    rows: list[list[str]] = []
    problems = []
    try:
        rows.extend(_rows(content, TableOptions(sheet=sheet), table))
    except CallError as error:  # in part of a file, the fault may only be that it was cut
        problems = [str(error)] if is_whole else []
    names = table[0].names
    kept = rows[: _most_rows(len(names))]
    found = [
        summaries.describe(_spelled(each), (row[at] for row in kept if at < len(row)), len(kept))
        for at, each in enumerate(names[:_MAX_COLUMNS])
    ]
    columns = [
        _examined(x, [row[at] for row in kept if at < len(row)], is_json=False)
        for at, x in enumerate(names[:_MAX_COLUMNS])
    ]
    found = _with_types(found, columns, table[0].delimiter or "")
    extent = _extent(len(kept), is_whole and len(kept) == len(rows) and not problems, "rows")
    said = content.report.news()["notes"]
    notes = [x.text.removeprefix(f"{name}: ") for x in said if is_whole or x.topic not in _OF_SUMS]
    if len(notes) < len(said):
        notes.append("it has a row that may be a total, which the readers leave out if it is one.")
    where = "" if sheet is None else f" of sheet {json.dumps(sheet, ensure_ascii=False)}"
    return Profile(f"Columns{where}, {extent}", found, notes + problems + _beyond(len(names)))


def of_json(text: str, is_whole: bool) -> Profile | None:
    sample = json_samples.read(text, is_whole)
    if not sample:
        return None
    widths = {n: len(dict(_leaves(sample.records[0], n))) for n in range(1, _MAX_DEPTH + 1)}
    depth = max(n for n, width in widths.items() if width <= max(_FEW_KEYS, widths[1]))
    records = sample.records[: _most_rows(widths[depth])]
    values = defaultdict(list)
    for record in records:
        for key, value in _leaves(record, depth):
            values[key].append(value)
    keys = list(values)[:_MAX_COLUMNS]
    found = [summaries.describe(key, values[key], len(records), is_json=True) for key in keys]
    found = _with_types(
        found, [_examined(x, values[x] if x.isidentifier() else [], is_json=True) for x in keys], ""
    )
    notes = sample.notes + _beyond(len(values))
    if sample.is_document:
        return Profile("Keys of the JSON document", found, notes, has_records=False)
    extent = _extent(len(records), is_whole and len(records) == len(sample.records), "records")
    where = f" under {{path: {json.dumps(sample.path, ensure_ascii=False)}}}" if sample.path else ""
    return Profile(f"Keys of the JSON records{where}, {extent}", found, notes)


def _rows(content: Content, options: TableOptions, table: list[Names]) -> Iterator[list[str]]:
    """Keeps `table` up to date."""
    for piece in tables.rows(content, options):
        if isinstance(piece, Names):
            table[:] = [piece]
        elif isinstance(piece, Cells):
            yield from piece.rows


def _with_types(found: list[Column], columns: list[cells.Column], delimiter: str) -> list[Column]:
    """Each summary starts with the type that SQL would give the column, by this sample."""
    custom = cells.Custom(None, cells.shown_decimal(columns), delimiter)
    typed = []
    for summary, column in zip(found, columns, strict=True):
        verdict = column.verdict(custom)
        kind = (not verdict.is_label and verdict.type.partition("(")[0].upper()) or "VARCHAR"
        if kind != "VARCHAR" or column.figures or column.spellings:
            rest = re.sub(r"^(?:number|boolean)\b", "", summary.summary)
            is_kept = rest == summary.summary or kind == "VARCHAR"
            summary = summary._replace(
                summary=f"{kind}, {summary.summary}" if is_kept else kind + rest
            )
        typed.append(summary)
    return typed


def _examined(name: str, values: list[Any], is_json: bool) -> cells.Column:
    values = [each for each in values if each is not None]
    column = cells.Column(name, is_quoted=is_json and all(isinstance(each, str) for each in values))
    column.stored.add(values)
    column.stored.has_point |= any(isinstance(each, float) for each in values)
    column.add_all(
        [(x if isinstance(x, str) else json.dumps(x)).encode(errors="replace") for x in values]
    )
    return column


def _leaves(value: Any, depth: int, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each is named as a script would reach it. An array's first object stands for the rest."""
    if depth and value and isinstance(value, dict):
        for key, inner in value.items():
            if key.isidentifier():
                step = f".{key}" if path else key
            else:
                step = f"[{json.dumps(key, ensure_ascii=False)}]"
            yield from _leaves(inner, depth - 1, path + step)
    elif depth and value and isinstance(value, list) and isinstance(value[0], dict):
        yield from _leaves(value[0], depth - 1, f"{path}[0]")
    else:
        yield path or "(the record itself)", value


def _spelled(name: str) -> str:
    return name if name.isidentifier() else json.dumps(name, ensure_ascii=False)


def _most_rows(width: int) -> int:
    return max(5, min(_MAX_ROWS, _MAX_CELLS // (width or 1)))


def _extent(count: int, is_all: bool, unit: str) -> str:
    return f"from all {count:,} {unit}" if is_all else f"from only the first {count:,} {unit}"


def _beyond(width: int) -> list[str]:
    return [f"{width - _MAX_COLUMNS:,} more columns are not shown."] * (width > _MAX_COLUMNS)
