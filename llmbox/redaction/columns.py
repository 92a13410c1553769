"""Finds the cells under a telling heading, in a table that is printed as text."""

import re
from collections.abc import Iterator

from llmbox.redaction import keys
from llmbox.redaction.spans import Span, places

_DELIMITERS = "│\t,;|"
_HEADING = r"""[\s\ufeff]*+["']?[\w ()#%/.-]{0,60}+["']?\s*+"""
_MAX_MISFITS = 3  # lines in a row with another number of cells, which end the table


def find(text: str, lowered: str) -> Iterator[Span]:
    done = 0
    for at, _ in places(lowered, keys.LANDMARKS):
        if at < done:
            continue
        start, done = text.rfind("\n", 0, at) + 1, _line_end(text, at)
        line = text[start:done]
        for delimiter in (each for each in _DELIMITERS if each in line):
            if columns := _telling_columns(headings := line.split(delimiter)):
                spans, done = _cells(text, done + 1, delimiter, len(headings), columns)
                yield from spans
                break


def _telling_columns(headings: list[str]) -> dict[int, keys.Telling]:
    if not all(re.fullmatch(_HEADING, each) for each in headings):
        return {}
    names = [each.strip().strip("\"'") for each in headings]
    most_spaces = 0 if headings[1].startswith(" ") and headings[0][-1:].strip() else 3
    if any(x[:1].isdigit() or x.count(" ") > most_spaces for x in names):  # a row, or a sentence
        return {}
    tellings = enumerate(map(keys.telling, names))
    return {at: how for at, how in tellings if how and how != "query"}


def _cells(
    text: str, at: int, delimiter: str, width: int, columns: dict[int, keys.Telling]
) -> tuple[list[Span], int]:
    """And where the table ends."""
    mark = re.escape(delimiter)
    cell = re.compile(rf' *+(?:"((?:[^"]|""){{0,2000}}+)" *+(?=[{mark}\r\n]|\Z)|([^{mark}\n]*+))')
    spans, end, misfits = [], at, 0
    while at < len(text) and misfits <= _MAX_MISFITS:
        row = []
        while found := cell.match(text, at):
            row.append(found)
            at = found.end() + 1
            if not text.startswith(delimiter, found.end()):
                break
        if len(row) != width:
            misfits += bool(row[0][0].strip()) or len(row) > 1
            continue
        end, misfits = at, 0
        for column, how in columns.items():
            span = _inside(row[column], is_drawn=delimiter == "│")
            value = text[span.start : span.end]
            if keys.is_credential(how, value):
                spans.append(span)
    return spans, end


def _inside(cell: re.Match[str], is_drawn: bool) -> Span:
    if cell[1] is not None:
        return Span(*cell.span(1))
    start, value = cell.start(2), cell[2].rstrip()
    is_quoted = is_drawn and len(value) > 1 and value[0] in "'`" and value[-1] == value[0]
    return Span(start + is_quoted, start + len(value) - is_quoted)


def _line_end(text: str, at: int) -> int:
    return end if (end := text.find("\n", at)) >= 0 else len(text)
