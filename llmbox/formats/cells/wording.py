"""What is said of a column that was mended, or could not be."""

from collections.abc import Iterable

from llmbox.formats.cells.columns import Column, Verdict
from llmbox.formats.cells.figures import value
from llmbox.system.wording import quoted, some


def repair(column: Column, verdict: Verdict) -> str:
    marks = "," if verdict.decimal == "." else ".,"
    odd = (c for c, x in column.figures.values() if x.is_dressed or {*marks} & {*c})
    said = []
    if cell := next(odd, None):
        number = value(cell, verdict.decimal)
        said.append(f"was read as numbers, such as {number:.15g} for {quoted(cell)}")
    if column.missing:
        said.append(nulls(column.missing))
    return f"the column {column.heading!r} {', and '.join(said)}."


def nulls(markers: Iterable[str]) -> str:
    return f"has null for {some([*map(quoted, markers)], 3)}"


def advice(name: str, verdict: Verdict, in_sql: bool) -> str:
    if not verdict.is_ambiguous:
        how = (
            "Pick its cells apart with regexp_extract and try_cast" if in_sql else "Check each cell"
        )
        return f"the column {name!r} is text, because {verdict.flaw}. {how}."
    option, choices = (
        ("dates", ("dmy", "mdy")) if "month" in verdict.flaw else ("decimal", (",", "."))
    )
    how = f"""Pass {{{option}: "{choices[0]}"}} or {{{option}: "{choices[1]}"}}"""
    if in_sql:
        how = f"Say which, as in read_csv('its name', {option} = '{choices[0]}'), or '{choices[1]}'"
    return f"the column {name!r} is ambiguous: {verdict.flaw}. {how}."
