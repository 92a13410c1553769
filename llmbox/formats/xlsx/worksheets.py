"""One sheet's rows, streamed from its XML.

openpyxl supplies the strings, styles and dates. Its own streaming of rows shows neither merged
cells, nor hidden rows, nor a formula together with its value.
"""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.xml.constants import SHEET_MAIN_NS

from llmbox.formats.cells.figures import Stored, currency_in
from llmbox.formats.xlsx.merges import Merges
from llmbox.notes import Tally, Topic
from llmbox.sources.content import Content
from llmbox.system.wording import cut

_DATA, _CELL, _VALUE, _FORMULA, _INLINE, _TEXT, _RUN = (
    f"{{{SHEET_MAIN_NS}}}{name}" for name in ("sheetData", "c", "v", "f", "is", "t", "r")
)
_STEP = 1 << 16
_ROWS_AHEAD = 1000  # read before any is given, so that warnings about them come first
_LOCAL_DATES = {*range(27, 37), *range(50, 59)}  # built-in formats of East Asian editions
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")  # Excel saves a return as _x000D_
_CONTROL = re.compile("_x(00[01][0-9A-F])_")  # in shared strings, openpyxl has undone 005F
_UNSHOWN = re.compile(r"\[(?!\$)[^\]]*\]|\[\$|-[^\]]*\]|[_*].|\\")  # in a number's format
_ZEROS = re.compile(r"00[0\\\- ]*")

_RECALCULATE = "Compute them in the script, or open and save the file in a spreadsheet program."
_UNSAVED = Topic(
    "formulas with no saved value", f'They were read as "". {_RECALCULATE}', is_urgent=True
)
_ZEROED = Topic(
    "formulas saved as 0 and marked as not yet calculated", _RECALCULATE, is_urgent=True
)
_ERROR = Topic("cells with an error", "Among numbers, and in SQL, they are null.", "remark")
_HIDDEN = Topic("rows that are hidden or filtered out", "They were read like the others.")
_LONG = Topic(
    "numbers of over 15 digits", "A spreadsheet keeps 15, so ids among them may have lost the rest."
)
_PADDED = Topic("numbers shown with leading zeros", "They were read without: padStart adds them.")
_DAYS = Topic(
    "durations that are negative or a day or more", "They were read in that form.", "remark"
)


def has_data(sheet: Any) -> bool:
    return any(text.strip() for row in _elements(sheet) for text in row.itertext())


def filled_cells(sheet: Any) -> Iterator[int]:
    """How many each row has."""
    return (sum(any(map(str.strip, cell.itertext())) for cell in row) for row in _elements(sheet))


def _elements(sheet: Any) -> Iterator[Element]:
    """The rows. The tree is emptied as it grows, which is quicker than an event for each tag."""
    builder = TreeBuilder()
    top, parser = builder.start("top", {}), XMLParser(target=builder)
    with sheet._get_source() as source:
        while piece := source.read(_STEP):
            parser.feed(piece)
            for section in top.iterfind("*/*"):
                whole = section[:-1]
                del section[:-1]
                yield from whole if section.tag == _DATA else ()
    parser.close()
    yield from top.iterfind(f"*/{_DATA}/*")


class Worksheet:
    """`is_uncalculated`: the workbook asks to be calculated when it is opened."""

    def __init__(self, sheet: Any, content: Content, is_uncalculated: bool) -> None:
        self._sheet, self._content, self._is_uncalculated = sheet, content, is_uncalculated
        self._tally = Tally()
        self._strings = sheet._shared_strings
        self._format = cache(self._format_of)
        self._row = self._column = 0

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        with self._sheet._get_source() as source:
            merges = Merges(source, self._tally)
        ready = []
        try:
            for row in _elements(self._sheet):
                self._row = int(float(row.get("r") or self._row + 1))
                cells, numbers = self._cells(row)
                if any(cells):
                    if row.get("hidden") in ("1", "true"):
                        self._tally.add(_HIDDEN, f"row {self._row}")
                    merges.fill(self._row, cells, numbers)
                ready.append((self._row, cells))
                if len(ready) >= _ROWS_AHEAD or len(cells) * len(ready) > _STEP:
                    self._content.tell(self._tally, is_end=False)
                    yield from ready
                    ready = []
        except Exception:  # the rows before the damage still reach the script
            self._content.tell(self._tally)
            yield from ready
            raise
        self._content.tell(self._tally)
        yield from ready

    def _cells(self, row: Element) -> tuple[list[str], set[int]]:
        """And the columns, from 1, of those that are quantities."""
        cells: list[str] = []
        numbers, column = set(), 0
        for cell in row.findall(_CELL):
            place = cell.get("r")
            column = column_index_from_string(place.rstrip("0123456789")) if place else column + 1
            self._column = column
            kind, text = cell.get("t", "n"), cell.findtext(_VALUE) or ""
            if text in ("", "0") and cell.find(_FORMULA) is not None:
                self._check_formula(kind, cell.findtext(_VALUE))
            if kind == "n" and text:
                text, is_quantity = self._number(text, cell.get("s"))
                if is_quantity:
                    numbers.add(column)
            elif kind == "s" and text:
                text = _unescaped(self._strings[int(text)], _CONTROL)
            else:
                text = self._other(kind, text, cell)
            if column == len(cells) + 1:
                cells.append(text)
            elif text:
                cells += [""] * (column - len(cells))
                cells[column - 1] = text
        return cells, numbers

    def _check_formula(self, kind: str, saved: str | None) -> None:
        if saved == "0":
            if self._is_uncalculated and kind == "n":
                self._note(_ZEROED)
        elif kind != "inlineStr" and (saved is None or kind != "str"):  # "" is a text's value
            self._note(_UNSAVED)

    def _number(self, saved: str, style: str | None) -> tuple[str, bool]:
        value = float(saved) if "." in saved or "e" in saved or "E" in saved else int(saved)
        text = f"{value:.15g}" if type(value) is float else str(value)  # Excel's own precision
        shown, currency = self._format(style)
        if shown in ("date", "duration"):
            try:
                moment = from_excel(value, self._sheet.parent.epoch, shown == "duration")
            except (OverflowError, ValueError):
                self._note(_ERROR, f"#VALUE! for {text} as a date")
                return "#VALUE!", False
            if isinstance(moment, timedelta) and moment.days:
                self._note(_DAYS, f'"{moment}"')
            return _moment(moment), shown == "duration"
        if abs(value) >= 1e15:
            self._note(_LONG, text)
        elif shown and text.isdigit() and len(text) < len(shown):
            self._note(_PADDED, text.zfill(len(shown)))
        if currency or text[-4:-3] == ".":  # 1.234 could otherwise be taken for thousands
            text = Stored(text)
            text.currency = currency
        return text, True

    def _other(self, kind: str, text: str, cell: Element) -> str:
        if kind == "inlineStr" and (inline := cell.find(_INLINE)) is not None:
            runs = [each.findtext(_TEXT, "") for each in (inline, *inline.findall(_RUN))]
            return _unescaped("".join(runs), _ESCAPE)
        if text and kind == "b":
            return "TRUE" if int(text) else "FALSE"
        if text and kind == "d":
            return _moment(from_ISO8601(text))
        if text and kind == "e":
            self._note(_ERROR, cut(text, 40))
        return text

    def _format_of(self, style: str | None) -> tuple[str, str]:
        """Gives "date", "duration" or the zeros that a number is padded to; and its currency."""
        cell: Any = ReadOnlyCell(self._sheet, 1, 1, None, style_id=int(style or 0))
        try:
            code, number = cell.number_format, cell.style_array.numFmtId
        except IndexError:  # some programs refer to styles that they do not write
            return "", ""
        if is_date_format(code) or number in _LOCAL_DATES:
            return "duration" if is_timedelta_format(code) else "date", ""
        zeros = "0" * code.count("0") if _ZEROS.fullmatch(code) else ""
        return zeros, currency_in(_UNSHOWN.sub("", code))

    def _note(self, topic: Topic, detail: str = "") -> None:
        place = f"{get_column_letter(self._column)}{self._row}"
        self._tally.add(topic, f"{place} ({detail})" if detail else place)


def _unescaped(text: str, escape: re.Pattern[str]) -> str:
    return escape.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _moment(value: object) -> str:
    is_day = isinstance(value, datetime) and value.time() == time()
    return str(value)[:10] if is_day else str(value)
