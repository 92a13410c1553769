"""Rows around a table that are not data: units under the header, and notes at the end."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from llmbox.errors import CallError
from llmbox.formats.cells.figures import is_unit
from llmbox.formats.grid.headers import figure_columns, filled, is_figure
from llmbox.notes import Tally, Topic
from llmbox.system.wording import on_line

KEEP = "{raw: true} keeps them."
UNITS = Topic("skipped rows of units", KEEP, "remark")
_NOTES = Topic("skipped notes below the table", KEEP, "remark")
_MOST = 50  # rows of notes
_OPENING = (
    r"(?i)\s*(?:[*†‡©¹²³]|-{3,}|\(?\d[\d,]* (?:rows?|records?)\b|page \d|end of |\(\d\) |copyright"
    r"|(?:data )?(?:sources?|notes?|footnotes?|legend|disclaimer"
    r"|quelle|hinweis|stand|fuente|fonte|nota)\s*:"
    r"|(?:report |last |data )?(?:generated|exported|printed|prepared|updated|downloaded|as of)\b"
    r"|confidential)"
)


def is_units(cells: list[str], below: list[list[str]]) -> bool:
    """Each is in brackets, or is a known unit. One at least stands above numbers."""
    texts = {at: cell.strip() for at, cell in enumerate(cells) if cell.strip()}
    if re.fullmatch(r"(?i)units?|einheit", texts.get(0, "")):
        del texts[0]
    numbers = figure_columns(below)
    known = {
        at for at, x in texts.items() if is_unit(x) or re.fullmatch(r"\[\D*\]|\(\D*\)|'?000s?", x)
    }
    is_short = all(at in numbers and len(texts[at]) < 20 for at in texts.keys() - known)
    return (
        bool(known & numbers)
        and is_short
        and not any(map(is_figure, (texts[x] for x in texts.keys() - known)))
    )


def without_last_notes(
    body: Iterable[Any], width: int, sample: list[list[str]], tally: Tally
) -> Iterator[Any]:
    """A row that may be a note is held back, until a row of data shows that it is not the end."""
    numbers, held = figure_columns(sample), list[tuple[int, list[str]]]()
    spaces = max((row[0].count(" ") for row in sample[: len(sample) // 2]), default=0)
    gaps = [False, False]  # above the last two rows
    was_blank = has_data = False

    def may_be_note(cells: list[str]) -> bool:
        first, is_alone = cells[0].strip(), filled(cells) == 1
        is_apart = gaps == [False, True] or bool(held)
        if re.match(_OPENING, first) and (numbers or is_alone) and (width > 1 or is_apart):
            return is_apart or not (
                numbers and all(is_figure(x) for x in _at(numbers, cells, width))
            )
        if width < 2 or not first or is_figure(first):
            return False
        if is_alone:
            is_prose = first.count(" ") > max(3, 0 if first.endswith(".") else 2 * spaces)
            return is_apart or (" " in first and 0 in numbers) or (is_prose and spaces <= 3)
        is_misfit = bool(numbers) and not any(map(is_figure, _at(numbers, cells, width)))
        return (
            is_apart
            and is_misfit
            and (first.endswith(":") or 2 * filled(cells) <= width or first.count(" ") > 2)
        )

    try:
        for row in body:
            if type(row) is tuple:
                if not (row[1] and (row[1][0].strip() or filled(row[1]))):
                    was_blank = True
                    continue
                gaps, was_blank = [gaps[1], was_blank], False
                is_full = len(row[1]) == width and "" not in row[1] and not (held or gaps[1])
                if (
                    has_data
                    and len(held) < _MOST
                    and (width < 3 or not is_full)
                    and may_be_note(row[1])
                ):
                    held.append(row)
                    continue
            yield from held
            held, has_data = [], True
            yield row
    except CallError:
        yield from held
        raise
    for line, cells in held:
        tally.add(_NOTES, on_line(line, cells[0]))


def _at(places: set[int], cells: list[str], width: int) -> list[str]:
    return [cells[at] if at < len(cells) else "" for at in places if at < width]
