"""The named arguments of read_csv and its kin, as options of our own reader."""

from typing import NamedTuple

from llmbox.duck.database import Connection
from llmbox.errors import CallError
from llmbox.formats.parts import TableOptions
from llmbox.sql.queries import Table

_SYNONYMS = {
    "delim": "delimiter",
    "sep": "delimiter",
    "table": "sheet",
    "decimal_separator": "decimal",
}
_KINDS: dict[str, type] = dict.fromkeys(
    ("encoding", "delimiter", "quote", "sheet", "path", "decimal", "dates"), str
)
_KINDS |= {
    "raw": bool,
    "comments": bool,
    "all_varchar": bool,
    "filename": bool,
    "skip": int,
    "header": int,
}
# What these ask for is done anyway.
_IMPLIED = {"auto_detect", "sample_size", "union_by_name", "compression", "format", "null_padding"}
_IMPLIED |= {"maximum_object_size", "max_line_size", "parallel", "bigint"}


class Reading(NamedTuple):
    options: TableOptions
    all_varchar: bool
    filename: bool
    counts_from_zero: bool  # DuckDB's names for the columns of a file with no header


def reading(connection: Connection, table: Table) -> Reading | None:
    """None if it has an option that only DuckDB's own reader knows."""
    if table.is_handed_over:
        return Reading(TableOptions(path=""), False, False, False)
    wanted = {_SYNONYMS.get(k, k): v for k, v in table.options.items() if k not in _IMPLIED}
    if "objects" in table.function or not wanted.keys() <= _KINDS.keys():
        return None
    given = {k: connection.execute(f"select {sql}").fetchall()[0][0] for k, sql in wanted.items()}
    if given.get("delimiter") == r"\t":
        given["delimiter"] = "\t"
    if not all(isinstance(value, _KINDS[name]) for name, value in given.items()):
        return None
    skip, header = given.pop("skip", None), given.pop("header", None)
    if len(given.get("delimiter", ",")) != 1 or (skip and header == 0):
        return None
    if given.get("quote", "") not in ("", '"', "'") or given.get("delimiter") in [*'"\r\n']:
        raise CallError("ERR_SQL", f"{table.function}: that quote or delimiter cannot be used")
    line = skip + 1 if skip is not None and header != 0 else None if header is True else header
    if given.get("decimal", ".") not in (".", ","):
        raise CallError("ERR_SQL", f"{table.function}: decimal is '.' or ','")
    if given.get("dates", "dmy") not in ("dmy", "mdy"):
        raise CallError("ERR_SQL", f"{table.function}: dates is 'dmy' or 'mdy'")
    is_text = given.pop("all_varchar", False) or given.get("raw", False)
    flags = is_text, given.pop("filename", False), header is False
    return Reading(TableOptions(header=None if line is None else int(line), **given), *flags)
