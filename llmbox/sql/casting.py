"""Decides each staged column's type from all of its cells."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from llmbox.duck.database import literals
from llmbox.formats.cells import dates
from llmbox.formats.cells.columns import NEVER_TEXT, Column, Custom, Verdict, shown_decimal
from llmbox.formats.cells.wording import nulls, repair
from llmbox.formats.parts import TableOptions
from llmbox.notes import Note
from llmbox.sql.expressions import as_nested, as_number, as_time
from llmbox.sql.staging import StagedFile, slot_of
from llmbox.sql.surveying import Ask, Survey
from llmbox.system.wording import quoted

_MOST_FILES_APART = 100
_ORDERS: tuple[dates.Order, ...] = ("dmy", "mdy")
_AS_DATES = "columns read as dates"
_FAMILIES = dict.fromkeys(("bigint", "hugeint", "double", "decimal"), "number")
_FAMILIES |= dict.fromkeys(("date", "timestamp", "timestamptz"), "moment")


class Cast(NamedTuple):
    sql: str
    verdict: Verdict
    note: Note | None = None


class Caster:
    """`mentioned` are the texts in the query. With `keeps_strings`, none is taken for a number."""

    def __init__(
        self,
        table: str,
        files: Sequence[StagedFile],
        slots: Collection[str],
        ask: Ask,
        options: TableOptions,
        mentioned: Collection[str],
        keeps_strings: bool,
    ) -> None:
        def surveys(groups: list[list[StagedFile]]) -> list[Survey]:
            return [Survey(table, each, slots, ask, is_all=len(groups) == 1) for each in groups]

        def kind_of(file: StagedFile) -> str:
            return repr(file.delimiter)

        self._table, self._ask, self._options = table, ask, options
        self._mentioned, self._keeps_strings = mentioned, keeps_strings
        kinds = groupby(sorted(files, key=kind_of), kind_of)
        self._by_kind = surveys([[*same] for _, same in kinds])
        are_few = 1 < len(files) <= _MOST_FILES_APART
        self._by_file = surveys([[each] for each in files]) if are_few else []

    def cast(self, name: str) -> Cast:
        """Files that disagree on how to write the column are each read in their own way."""
        if nested := self._nested(slot_of(name)):
            return Cast(nested, Verdict("struct"))
        cast = self._joined(name, self._by_kind)
        if cast.verdict.flaw and self._by_file:
            apart = self._joined(name, self._by_file)
            cast = cast if apart.verdict.type == "varchar" else apart
        return self._as_text(name, cast.verdict) if cast.verdict.type == "varchar" else cast

    def _joined(self, name: str, surveys: list[Survey]) -> Cast:
        casts = {each: cast for each in surveys if (cast := self._of(name, each)).verdict.type}
        if len(casts) < 2:
            is_blank_text = any(str in each.kinds(slot_of(name)) for each in surveys)
            return next(iter(casts.values()), Cast("null", Verdict("varchar" * is_blank_text)))
        if flawed := next((each for each in casts.values() if each.verdict.flaw), None):
            return flawed
        (whole := Column(name)).merge(each.column(name) for each in casts)
        if len({_family(each.verdict) for each in casts.values()}) > 1 or whole.mixed_units:
            return Cast("", Verdict("varchar", flaw=whole.verdict(Custom(".")).flaw))
        cases = " ".join(f"when {each.test} then {cast.sql}" for each, cast in casts.items())
        note = next(filter(None, (each.note for each in casts.values())), None)
        return Cast(f"case {cases} end", next(iter(casts.values())).verdict, note)

    def _of(self, name: str, survey: Survey) -> Cast:
        column, slot = survey.column(name), slot_of(name)
        shown = shown_decimal(survey.columns()) if column.is_in_doubt and column.figures else None
        verdict = column.verdict(Custom(self._options.decimal, shown, survey.delimiter or ""))
        family = _family(verdict)
        if str in survey.kinds(slot):
            is_moment = family == "moment" and column.is_iso and not column.missing
            if family == "boolean" or (self._keeps_strings and not is_moment):
                return Cast(slot, Verdict("varchar"))
        if family in ("moment", "time"):
            return self._dates(survey, column, verdict)
        if family not in ("number", "boolean"):
            return Cast(slot, verdict)
        if verdict.is_misread:
            note: Note | None = Note(repair(column, verdict), "remark", "columns read as numbers")
        else:
            note = _doubt_of_versions(survey, column, verdict)
        return Cast(as_number(column, verdict), verdict, note)

    def _dates(self, survey: Survey, column: Column, verdict: Verdict) -> Cast:
        def text(flaw: str, is_ambiguous: bool = False) -> Cast:
            found = Verdict("varchar", flaw=flaw, is_ambiguous=is_ambiguous)
            return Cast(slot_of(column.heading), found)

        if not self._options.dates and _starts_with_year(survey, column, verdict):
            message = f"the column {column.heading!r} was read as dates, year first."
            message += (
                " If they are years apart, say so, as in read_csv('its name', dates = 'dmy')."
            )
            return Cast(as_time(column, verdict, "ymd"), verdict, Note(message, topic=_AS_DATES))
        orders = [self._options.dates] if self._options.dates else _ORDERS[: 1 + column.is_in_doubt]
        misfits = {x: survey.first_misfit(column, as_time(column, verdict, x)) for x in orders}
        fitting = [order for order in misfits if misfits[order] is None]
        duration = f"try_cast({slot_of(column.heading)} as interval)"
        if not fitting and verdict.type == "time" and survey.first_misfit(column, duration) is None:
            return Cast(duration, Verdict("interval", is_label=True))
        if not fitting:
            cells = [*dict.fromkeys(quoted(str(each)) for each in misfits.values())]
            if len(cells) > 1:
                return text(f"no one order of day and month fits {' and '.join(cells)}")
            return text("" if verdict.type == "time" else f"{cells[0]} is not a real date or time")
        order = fitting[0] if len(fitting) == 1 else _usual_order(survey, column, verdict)
        if not order:
            cell = next(x for spelling, x in column.spellings.items() if spelling.needs_order)
            return text(f"in {quoted(cell)} either the day or the month could be first", True)
        first = "day" if order == "dmy" else "month"
        said = [f"was read as dates, {first} first"] if column.is_in_doubt else []
        said += [nulls(column.missing)] if column.missing else []
        message = f"the column {column.heading!r} {', and '.join(said)}."
        note = Note(message, "remark", _AS_DATES) if said else None
        return Cast(as_time(column, verdict, order), verdict, note)

    def _as_text(self, name: str, verdict: Verdict) -> Cast:
        """A marker that the query itself looks for is left for it to find."""
        slot = slot_of(name)
        found: set[str] = set()
        for survey in (each for each in self._by_kind if each.delimiter is not None):
            markers = {*NEVER_TEXT} if _has_codes(name, survey) else {*NEVER_TEXT, "NA"}
            found |= survey.cells_among(slot, sorted(markers.difference(self._mentioned)))
        if not found:
            return Cast(slot, verdict)
        note = Note(f"the column {name!r} {nulls(sorted(found))}.", "remark", "missing values")
        return Cast(f"if({slot} in ({literals(found)}), null, {slot})", verdict, note)

    def _nested(self, slot: str) -> str | None:
        """The cast for a column of objects or of arrays."""
        kinds = {kind for each in self._by_kind for kind in each.kinds(slot)}
        if kinds - {dict, list} or all(each.delimiter is not None for each in self._by_kind):
            return None
        is_json = f"{slot}[1] in ('{{', '[') and json_valid({slot})"
        if not self._ask(f"select bool_and({is_json}) from {self._table}")[0][0]:
            return None
        [(structure,)] = self._ask(f"select json_group_structure({slot}::json) from {self._table}")
        narrow, wide = (as_nested(slot, structure, each) for each in ("BIGINT", "HUGEINT"))
        [(fits,)] = self._ask(  # a value that does not fit becomes null
            f"select bool_and(to_json({narrow}) = to_json({wide})) from {self._table}"
            f" where regexp_matches({slot}, '[0-9]{{19}}')"
        )
        return wide if fits is False else narrow


def _family(verdict: Verdict) -> str:
    return _FAMILIES.get(verdict.type.partition("(")[0], verdict.type)


def _has_codes(name: str, survey: Survey) -> bool:
    """Among codes, NA is Namibia or North America."""
    cells = {*survey.first(slot_of(name))[0]} - {"NA", *NEVER_TEXT}
    is_named_so = re.search(r"(?i)country|region|continent|code", name)
    return bool(is_named_so) or any(re.fullmatch("[A-Z]{2,5}", each) for each in cells)


def _starts_with_year(survey: Survey, column: Column, verdict: Verdict) -> bool:
    """26-03-01, 26-03-02 and 26-03-15 are days of one month, and not of three distant years."""
    if not all(each.may_start_with_year for each in column.spellings):
        return False
    first, last = (as_time(column, verdict, each) for each in ("ymd", "dmy"))
    if survey.first_misfit(column, first) is not None:
        return False
    is_closer = f"10 * epoch(max({first}::timestamp) - min({first}::timestamp))"
    is_closer += f" < epoch(max({last}::timestamp) - min({last}::timestamp))"
    is_recent = f"min({first}) > min({last}) and year(max({first})) <= year(current_date) + 1"
    return survey.holds(f"{is_closer} and {is_recent}")


def _usual_order(survey: Survey, column: Column, verdict: Verdict) -> dates.Order | None:
    """For a column that could be read either way. With dots, the day is always first."""
    shown: set[dates.Order] = set()
    for other in survey.columns():
        if other.is_in_doubt and other.counts.keys() == {"dates"}:
            casts = {x: as_time(other, other.verdict(Custom()), x) for x in _ORDERS}
            fitting = [x for x in _ORDERS if survey.first_misfit(other, casts[x]) is None]
            shown.update(fitting if len(fitting) == 1 else ())
    if len(shown) == 1:
        return shown.pop()
    if all("%1." in each.format for each in column.spellings if each.needs_order):
        return "dmy"
    differs = " <> ".join(as_time(column, verdict, each) for each in _ORDERS)
    return None if survey.first_where(slot_of(column.heading), differs) else "dmy"


def _doubt_of_versions(survey: Survey, column: Column, verdict: Verdict) -> Note | None:
    """1.1 and 1.10 may be two versions, though as prices they are one."""
    scales = {each.sizes[verdict.decimal].scale for _, each in column.figures.values()}
    is_money = re.search(r"(?i)price|amount|cost|total|sum", column.heading)
    is_typed = survey.delimiter is not None or survey.kinds(slot_of(column.heading)) == {str}
    if scales - {0} != {1, 2} or not is_typed or is_money:
        return None
    slot = slot_of(column.heading)
    has_twin = f"{slot} like '%._0' and {slot}[:-2] in (select {slot} from {survey.table})"
    if not (cell := survey.first_where(slot, has_twin)):
        return None
    fault = f"the column {column.heading!r} has {cell[:-1]} and {cell}, which are one number"
    return Note(f"{fault}. If they are versions, read it with all_varchar = true.")
