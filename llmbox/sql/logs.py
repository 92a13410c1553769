"""Which of a query's tables are logs. The script's isolate parses those, and hands them over."""

import json
import os
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date

import duckdb

from llmbox.errors import CallError
from llmbox.formats import tables
from llmbox.formats.csv.dialect import FIELDS, looks_like_table, sniff
from llmbox.formats.parts import SAMPLE_SIZE, TableOptions
from llmbox.sources import file_kinds
from llmbox.sources.content import Content
from llmbox.sql.queries import Table, parser

COLUMNS = ("time", "level", "message", "text", "path", "line", "pattern")
_LEVELS = ("trace", "debug", "info", "warn", "error", "fatal")
_OTHER_LEVELS = ("warning", "critical", "crit", "err", "notice", "severe", "panic", "information")
_NAMESAKES = {"path", "line", "text", "pattern"}  # fields that a log's own columns would displace
_CLOCK = re.compile(r".{0,200}?\d:\d\d:\d\d(?:[.,:]\d+)?(?:Z|[-+][\d:]+)?(?:[ \]]|\t[A-Za-z]+\t)")
_POSTGRES_CSV = re.compile(r'[\d-]{10} [\d:.]+ \S+?,(?:"[^"]*")?,(?:"[^"]*")?,\d*,')


def is_log(content: Content, names: Collection[str], levels: Collection[str]) -> bool:
    """By the query's names and levels. A file that is a table as it stands is read as one."""
    kind = file_kinds.kind_of(os.path.basename(file_kinds.without_query(content.name)))
    format_name = tables.format_of(content, TableOptions()).name
    if format_name not in ("JSON", "CSV"):
        return False
    sample = content.sample(SAMPLE_SIZE, None).lstrip("\0")
    lines = [each for each in sample.split("\n", 200)[:200] if each.strip()]
    if format_name == "JSON":
        return (kind == "log" or content.name == "stdin") and _needs_entries(lines, names, levels)
    if not lines or _POSTGRES_CSV.match(lines[0]):
        return bool(lines) or kind == "log"
    if kind == "table" or looks_like_table(sample) or any(map(FIELDS.match, lines[:20])):
        return kind == "log" and any(each in names for each in ("level", "message", "pattern"))
    is_timed = 2 * sum(1 for each in lines if _CLOCK.match(each)) > len(lines)
    return kind == "log" or is_timed or not sniff(sample, TableOptions()).is_table


def options_of(table: Table) -> dict[str, object]:
    """The values of the named arguments of logs()."""
    found: dict[str, object] = {}
    for name, expression in table.options.items():
        try:
            with parser().cursor() as cursor:
                [(kind,)] = cursor.execute(f"select typeof({expression})").fetchall()
                cast = "::timestamp" * ("ZONE" in kind)
                [(value,)] = cursor.execute(f"select ({expression}){cast}").fetchall()
        except duckdb.Error:
            reason = f"write the value of {name} out in the query. It cannot be a parameter"
            raise CallError("ERR_SQL", f"logs(): {reason}") from None
        found[name] = value.isoformat() + "Z" * bool(cast) if isinstance(value, date) else value
    return found


def levels_among(texts: Collection[str]) -> list[str]:
    return [each for each in texts if each.lower() in _LEVELS + _OTHER_LEVELS]


def _needs_entries(lines: list[str], names: Collection[str], levels: Collection[str]) -> bool:
    """Whether the JSON lacks a column that the query uses, or has its levels in another form."""
    records: list[dict[str, object]] = []
    for line in lines:
        with suppress(ValueError, AttributeError, RecursionError):
            records.append({key.lower(): value for key, value in json.loads(line).items()})
    if {*COLUMNS}.intersection(names).difference(*records):
        return True
    if _NAMESAKES.intersection(names) or any(each.lower() in _OTHER_LEVELS for each in levels):
        return False  # the query is in the file's own terms
    written = {str(each.get("level")) for each in records}
    is_alike = all(each.lower() in _LEVELS for each in written)
    has_other_lines = len(records) < len(lines) - 1  # the sample's last may be cut short
    return "level" in names and bool(levels) and (has_other_lines or not is_alike)
