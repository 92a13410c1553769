"""Finds the cells under a telling heading, in a table that is printed as text."""

import re
from collections.abc import Collection, Iterator

from llmbox.redaction import keys
from llmbox.redaction.spans import Span, places

_DELIMITERS = "│\t,;|"
_HEADING = r"""[\s\ufeff]*+["']?[\w ()#%/.?*&+$€£\[\]-]{0,60}+["']?\s*+"""
_FIGURE = r"(?!(?:19|20)\d\d(?:$| [^\W\d]))\d(?![^\W\d]{2}).*"  # not 2026, 2026 sales or 2fa
_MAX_MISFITS = 3  # lines in a row with another number of cells, which end the table
_MOST_LAYOUTS, _WIDEST_LAYOUT = 8, 100


class Tables:
    """It remembers their layouts, so that a row is known when it is printed without its header."""

    def __init__(self) -> None:
        self._layouts: dict[str, None] = {}  # patterns, whose groups are the telling cells

    def find(self, text: str, lowered: str) -> Iterator[Span]:
        yield from self._under_headers(text, lowered)
        for layout in [*self._layouts]:
            for row in re.finditer(layout, text):
                for group, cell in enumerate(row.groups(), 1):
                    if keys.is_credential("maybe", cell):
                        yield Span(*row.span(group))

    def _under_headers(self, text: str, lowered: str) -> Iterator[Span]:
        done = 0
        for at, _ in places(lowered, keys.LANDMARKS):
            if at < done:
                continue
            start, done = text.rfind("\n", 0, at) + 1, _line_end(text, at)
            line = text[start:done]
            for delimiter in (each for each in _DELIMITERS if each in line):
                if setting := _setting(text, start, line, delimiter):
                    yield setting
                    break
                if columns := _telling_columns(headings := line.split(delimiter)):
                    first, width = done + 1, len(headings)
                    spans, done = _cells(text, first, delimiter, width, columns)
                    yield from spans
                    if spans and delimiter != "│" and width <= _WIDEST_LAYOUT:
                        self._layouts[_layout(text[first:done], delimiter, width, columns)] = None
                    if len(self._layouts) > _MOST_LAYOUTS:
                        del self._layouts[next(iter(self._layouts))]
                    break


def _layout(body: str, delimiter: str, width: int, telling: Collection[int]) -> str:
    """The pattern of a row like those, also inside a printed string."""
    rows = [x for line in body.split("\n", 50)[:50] if len(x := line.split(delimiter)) == width]
    mark = re.escape(delimiter)
    numbered = {at for at in range(width) if rows and all(x[at].strip().isdigit() for x in rows)}
    # With little else to know a row by, its cell must look the more like a password.
    is_mixed = "" if numbered - {*telling} else r"(?=\S{0,99}[a-z])(?=\S{0,99}[A-Z!#$%&*?])"

    def cell(at: int) -> str:
        if at in telling:
            return rf""""?+{is_mixed}([^\s{mark}"'`\\]{{0,200}}+)"?+"""
        if at in numbered:
            return r"\d{0,30}+"
        return rf'(?>"[^"\n]{{0,300}}+"|(?! )[^{mark}\n]{{0,300}}+)'

    cells = mark.join(map(cell, range(width)))
    return rf"""(?<![^\s"'`:]){cells}(?!{mark}[^\s"{mark}])"""


def _setting(text: str, start: int, line: str, delimiter: str) -> Span | None:
    """The value in a row such as smtp_password,Zx81kQp0, below another row of its table."""
    name, value, *_ = line.split(delimiter, 2)
    bare = value.strip().strip('"')
    if not re.fullmatch(r'"?[\w.-]{1,100}"?', name) or keys.telling(name) != "sure":
        return None
    above = text[text.rfind("\n", 0, max(0, start - 1)) + 1 : start]
    is_row = above.count(delimiter) == line.count(delimiter)
    is_heading = re.fullmatch(r"[A-Za-z]{1,10}\d|[A-Za-z]+[_ ][A-Za-z_ ]*\d{0,2}|\d[a-z_]+", bare)
    at = start + len(name) + 1 + value.index(bare)
    is_value = is_row and not is_heading and keys.is_credential("maybe", bare)
    return Span(at, at + len(bare)) if is_value else None


def _telling_columns(headings: list[str]) -> dict[int, keys.Telling]:
    """There are none if the line is a row or a sentence. A header may have a few odd headings."""
    names = [each.strip().strip("\"'") for each in headings]
    if any(re.fullmatch(_FIGURE, each) for each in names):
        return {}
    is_spaced = headings[1].startswith(" ") and headings[0][-1:].strip()
    odd = {
        at
        for at, name in enumerate(names)
        if name.count(" ") > (0 if is_spaced else 3) or not re.fullmatch(_HEADING, headings[at])
    }
    if odd and (is_spaced or 0 in odd or 3 * len(odd) > len(names)):
        return {}
    phrases = {at for at, x in enumerate(names) if x.endswith("?") or (odd and " " in x)}
    tellings = ((at, keys.telling(x)) for at, x in enumerate(names) if at not in odd | phrases)
    return {at: how for at, how in tellings if how and how != "query"}


def _cells(
    text: str, at: int, delimiter: str, width: int, columns: dict[int, keys.Telling]
) -> tuple[list[Span], int]:
    """And where the table ends."""
    mark = re.escape(delimiter)
    cell = re.compile(rf' *+(?:"((?:[^"]|""){{0,2000}}+)" *+(?=[{mark}\r\n]|\Z)|([^{mark}\n]*+))')
    spans, end, misfits, is_apart = [], at, 0, False
    while at < len(text) and misfits <= _MAX_MISFITS:
        row = []
        while found := cell.match(text, at):
            row.append(found)
            at = found.end() + 1
            if not text.startswith(delimiter, found.end()):
                break
        is_sentence = (
            is_apart and all(x[0][:1] == " " for x in row[1:]) and " " in row[0][0].strip()
        )
        if is_apart := len(row) != width or is_sentence:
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
