"""Finds the header among the first rows of a table."""

import re
from collections import Counter
from typing import NamedTuple

from llmbox.formats.cells.columns import Column
from llmbox.formats.cells.dates import spelling
from llmbox.formats.cells.figures import figure

Numbered = tuple[int, list[str]]  # a row's line, and its cells

_MAX_PREAMBLE, _GLANCE = 100, 20
_FIGURE = re.compile(r"\s*[-+$€£]?\d[\d.,:/ -]*%?\s*")  # dates and amounts too
_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*")
_PERIOD = re.compile(r"\s*(?:19|20)\d\d(?:[-/]\d\d)?\s*")


class Heading(NamedTuple):
    """Names that the file itself declares, for the rows from there on."""

    line: int
    names: list[str]


def header_index(sample: list[Numbered]) -> int:
    rows = [cells for _, cells in sample]
    is_title = [filled(cells) == 1 and bool(cells[0].strip()) for cells in rows]
    first = is_title.index(False) if False in is_title[:_MAX_PREAMBLE] else 0
    wide = [cells for cells in rows[first:] if filled(cells) > 1]
    if 2 * len(wide) <= len(rows) - first or all(map(_FIGURE.fullmatch, rows[first])):
        return 0  # a single column, or no header in sight
    # Notes with a few cells, or headings over groups of columns, end at a full row of words.
    widths = Counter(len(trimmed(cells)) for cells in wide)
    width = max(widths, key=lambda each: (widths[each], each == len(trimmed(wide[-1])) > 2))
    candidates = range(first, min(len(rows) - 1, _MAX_PREAMBLE))
    full = [i for i in candidates if len(trimmed(rows[i])) >= width < 2 * filled(rows[i])]
    gaps = [i for i in full if i > 0 and sample[i][0] - sample[i - 1][0] > 1]
    if gaps and width == 2 and _ends_notes(rows, first, gaps[0]):
        return gaps[0]
    if not full:
        return first
    index, after_gap = full[0], full[0] in gaps
    if _is_periods(rows[index], 1 if after_gap else 2) and has_number(rows[index + 1]):
        return index
    marked = after_gap or has_number(rows[index + 1])
    return index if marked and not has_number(rows[index]) else first


def looks_like_data(header: list[str], rows: list[list[str]]) -> bool:
    """It has figures and no word above the columns of figures. Years, or 1, 2, 3, are headings."""
    figures = [i for i, cell in enumerate(header) if is_figure(cell)]
    values = [header[i].strip() for i in figures]
    counts_up = len(values) > 2 and values in (
        [*map(str, range(n, n + len(values)))] for n in (0, 1)
    )
    if not rows or counts_up or (figures[:1] != [0] and all(map(_PERIOD.fullmatch, values))):
        return False
    below = figure_columns(rows)
    has_heading = any(
        _is_word(header[at]) or _is_date_over_numbers(header[at], [x[at] for x in rows if x[at:]])
        for at in below
        if at < len(header)
    )
    return not has_heading and bool(below.intersection(figures))


def figure_columns(rows: list[list[str]]) -> set[int]:
    """Those that mostly hold numbers, amounts or dates."""
    cells = [(at, cell) for row in rows[:_GLANCE] for at, cell in enumerate(row) if cell.strip()]
    figures, counts = (
        Counter(at for at, cell in cells if is_figure(cell)),
        Counter(at for at, _ in cells),
    )
    return {at for at in figures if 2 * figures[at] >= counts[at]}


def is_figure(cell: str) -> bool:
    """A month, such as Jan 2026, is more often a heading."""
    text = cell.strip()
    if not re.search(r"\d", text):
        return False
    return bool(
        _FIGURE.fullmatch(text)
        or figure(text)
        or ((found := spelling(text)) and not found.is_month)
    )


def _is_date_over_numbers(cell: str, below: list[str]) -> bool:
    return (
        bool(spelling(cell.strip())) and any(map(figure, below)) and not any(map(spelling, below))
    )


def _is_word(cell: str) -> bool:
    (column := Column("")).add(cell)
    is_month = any(each.is_month and each.month for each in column.spellings)
    return ("texts" in column.counts or is_month) and not _FIGURE.fullmatch(cell)


def _ends_notes(rows: list[list[str]], first: int, gap: int) -> bool:
    """Notes of a label and a value are as wide as a table of two columns."""
    notes, below = rows[first:gap], rows[gap + 1 :]
    numbers = sum(is_number(cells[1]) for cells in notes if len(cells) > 1)
    is_numeric = all(len(cells) > 1 and any(map(is_number, cells)) for cells in below[:5])
    return (
        len(notes) > 1 and 2 * numbers < len(notes) - 1 and is_numeric and not has_number(rows[gap])
    )


def _is_periods(cells: list[str], least: int) -> bool:
    figures = [cell for cell in cells if _FIGURE.fullmatch(cell)]
    are_periods = all(map(_PERIOD.fullmatch, figures)) and len(set(figures)) == len(figures)
    return len(figures) >= least and are_periods and not _FIGURE.fullmatch(cells[0])


def is_number(cell: str) -> bool:
    """As JavaScript's Number would read it."""
    return bool(_NUMBER.fullmatch(cell))


def has_number(cells: list[str]) -> bool:
    return any(map(is_figure, cells))


def filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
