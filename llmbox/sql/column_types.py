"""The type of a column of text: the one that loses nothing of any cell in it."""

from enum import IntFlag, auto
from typing import Any, NamedTuple

from llmbox.duck.database import literal

MISFIT = "llmbox: a cell does not fit its column"
_MAX_FIELDS = 200


class Kind(IntFlag):
    INTEGER = auto()
    LONG = auto()  # more digits than a double holds
    HUGE = auto()
    DECIMAL = auto()
    BOOLEAN = auto()
    DATE = auto()
    TIME = auto()
    ZONED = auto()
    TEXT = auto()


NUMBERS = Kind.INTEGER | Kind.LONG | Kind.HUGE | Kind.DECIMAL
TIMES = Kind.DATE | Kind.TIME | Kind.ZONED
_CLOCK = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?"
_WHOLE = r"(0|[1-9]\d{0,14})"
# A leading zero marks a code, and a plus before many digits a telephone number. The first that fits
# counts, if it can also be cast.
_SPELLINGS = {
    Kind.INTEGER: (rf"-?{_WHOLE}|\+(0|[1-9]\d{{0,5}})", None),
    Kind.DECIMAL: (
        rf"[-+]?({_WHOLE}\.\d*|\.\d+)([eE][-+]?\d{{1,3}})?|-?[1-9][eE][-+]?\d{{1,3}}|-?[1-9]\d+\.\d+",
        None,
    ),
    Kind.LONG: (r"-?[1-9]\d+", "bigint"),
    Kind.HUGE: (r"-?[1-9]\d+", "hugeint"),
    Kind.BOOLEAN: ("(?i:true|false)", None),
    Kind.DATE: (r"\d{4}-\d\d-\d\d", "date"),
    Kind.TIME: (_CLOCK, "timestamp"),
    Kind.ZONED: (rf"{_CLOCK}(Z|[-+]\d\d(:?\d\d)?)", "timestamptz"),
}
_TYPES = {
    "bigint": Kind.INTEGER | Kind.LONG,
    "hugeint": Kind.INTEGER | Kind.LONG | Kind.HUGE,
    "double": Kind.INTEGER | Kind.DECIMAL,
    "boolean": Kind.BOOLEAN,
    "date": Kind.DATE,
    "timestamp": Kind.DATE | Kind.TIME,
    "timestamptz": TIMES,
}


class Column(NamedTuple):
    kinds: Kind  # of its cells

    @property
    def type(self) -> str:
        fitting = (name for name, kinds in _TYPES.items() if self.kinds and self.kinds in kinds)
        return next(fitting, "varchar")

    def cast(self, cell: str) -> str:
        if not self.kinds:
            return "null"  # which any function takes
        return cell if self.type == "varchar" else f"nullif(trim({cell}), '')::{self.type}"

    def checked_cast(self, cell: str) -> str:
        """For cells that had no say in the type."""
        if self.kinds and self.type == "varchar":
            return cell
        fits = " or ".join(f"({_test(cell, each)})" for each in _TYPES.get(self.type, ()))
        if self.type == "bigint":  # the quickest way
            fits = f"try_cast({cell} as bigint)::varchar = {cell}"
        # Unlike error(), a cast that fails lets DuckDB leave out a column that is not used.
        checked = f"if({fits or 'false'}, {cell}, '{MISFIT}' || {cell}[:0])"
        return f"{checked}::{self.type}" if self.kinds else f"{checked}::date::varchar"


def kind_of(cell: str, among: Kind) -> str:
    """SQL for it. Blank is 0."""
    cell = f"trim({cell})"
    cases = [f"when {_test(cell, each)} then {each.value}" for each in _SPELLINGS if each in among]
    return (
        f"case when coalesce({cell}, '') = '' then 0 {' '.join(cases)} else {Kind.TEXT.value} end"
    )


def _test(cell: str, kind: Kind) -> str:
    pattern, cast = _SPELLINGS[kind]
    matches = f"regexp_full_match({cell}, {literal(pattern)})"
    return f"{matches} and try_cast({cell} as {cast}) is not null" if cast else matches


def nested_type(structure: Any, integer: str) -> Any:
    """From json_group_structure, for json_transform. What no struct can hold stays JSON."""
    if isinstance(structure, list):
        return [nested_type(structure[0], integer)]
    if isinstance(structure, dict):
        distinct = len({key.lower() for key in structure if key})
        if not 0 < len(structure) == distinct <= _MAX_FIELDS:
            return "JSON"
        return {key: nested_type(inner, integer) for key, inner in structure.items()}
    return integer if structure.endswith("INT") else structure.replace("NULL", "VARCHAR")
