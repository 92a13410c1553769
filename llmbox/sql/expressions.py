"""The SQL that turns a staged column's text into values of the type that it was found to have."""

import json
import re
from typing import Any

from llmbox.duck.database import literal, literals
from llmbox.formats.cells import dates
from llmbox.formats.cells.columns import Column, Verdict
from llmbox.formats.cells.figures import GROUPING, NEGATIVE
from llmbox.sql.staging import slot_of

_MAX_FIELDS = 200


def as_number(column: Column, verdict: Verdict) -> str:
    """Every cell is known to be a number or a missing value, so one that fails is missing."""
    slot = slot_of(column.heading)
    text = f"trim({slot})" if verdict.type == "boolean" else slot
    if column.missing:
        text = f"if(trim({slot}) in ({literals(column.missing)}), null, {text})"
    if verdict.is_misread and column.figures:
        for unit in sorted(column.units, key=len, reverse=True):
            text = f"replace({text}, {literal(unit)}, '')"
        grouping = "," if verdict.decimal == "." else "."
        dressing = literal(f"^[^0-9.,]+|[^0-9]+$|[{grouping}{GROUPING}]")
        sign = f"if(regexp_matches({slot}, {literal(NEGATIVE)}), '-', '')"
        text = f"{sign} || replace(regexp_replace({text}, {dressing}, '', 'g'), ',', '.')"
    return f"try_cast({text} as {verdict.type})"


def as_time(column: Column, verdict: Verdict, order: dates.Order) -> str:
    slot = slot_of(column.heading)
    if column.is_iso:
        return f"try_cast({slot} as {verdict.type})"
    text = f"trim({slot})"
    if any(re.search(r"[^\W\d_T]", each) for each in column.spellings.values()):
        for rewrite in dates.REWRITES:
            text = f"regexp_replace({text}, {literals(rewrite)})"
    for month in sorted({each.month for each in column.spellings} - {""}):
        whole_word = literal(rf"(?i)(^|[^\pL]){month}([^\pL])")
        text = f"regexp_replace({text}, {whole_word}, '\\1{dates.MONTHS[month]:02}\\2')"
    for zone in sorted({each.zone for each in column.spellings} - {""}):
        text = _with_offset(text, zone)
    formats = {each.in_order(order) for each in column.spellings}
    two_digit_years_first = sorted(formats, key=lambda each: ("%Y" in each, each))
    moment = f"try_strptime({text}, [{literals(two_digit_years_first)}])"
    if column.is_of_births and any("%y" in each for each in formats):  # DuckDB takes 62 for 2062
        is_short = f"not regexp_matches({slot}, '(^|[-/. ])20[0-9]{{2}}')"
        moment = f"({moment} - to_years(100 * ({moment} > current_date and {is_short})::int))"
    return f"{moment}::{verdict.type}"


def _with_offset(text: str, zone: str) -> str:
    if zone == dates.FROM_GMT:
        padded = rf"regexp_replace({text}, '(GMT|UTC)([-+])([0-9])(:|$)', '\1\20\3\4')"
        return rf"regexp_replace({padded}, '(?:GMT|UTC)([-+])', '\1')"
    return rf"regexp_replace({text}, '([^A-Z]){zone}$', '\1{dates.ZONES[zone]:+03}')"


def as_nested(slot: str, structure: str, integer: str) -> str:
    """`structure` is from json_group_structure, and `integer` the type for whole numbers."""
    return f"json_transform({slot}, {literal(json.dumps(_typed(json.loads(structure), integer)))})"


def _typed(structure: Any, integer: str) -> Any:
    """What no struct can hold stays JSON."""
    if isinstance(structure, list):
        return [_typed(structure[0], integer)]
    if isinstance(structure, dict):
        distinct = len({key.lower() for key in structure if key})
        if not 0 < len(structure) == distinct <= _MAX_FIELDS:
            return "JSON"
        return {key: _typed(inner, integer) for key, inner in structure.items()}
    return integer if structure.endswith("INT") else structure.replace("NULL", "VARCHAR")
