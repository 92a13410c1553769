"""Writes rows as a new workbook, or into one sheet of an existing workbook.

openpyxl rewrites a workbook from what it understands of it. One that holds anything else is
refused, since that part would be lost without a word.
"""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from copy import copy
from datetime import datetime
from functools import partial
from typing import Any

from llmbox.errors import CallError
from llmbox.formats.grid.rewriting import label_of, left_out, would_lose
from llmbox.formats.parts import Layout, TableOptions, as_text, cells_of
from llmbox.formats.xlsx import workbooks
from llmbox.reader.job import JobInput
from llmbox.sources.content import PIECE_SIZE, Content
from llmbox.sources.seekable import seekable
from llmbox.system.wording import quoted

MAX_ROWS, MAX_COLUMNS, MAX_CELL = 1_048_575, 16_384, 32_767  # Excel's
MAX_CELLS = 4_000_000  # which openpyxl writes in about half of the default timeout
MAX_REWRITTEN_MB = 64  # unpacked: openpyxl needs about ten times as much memory

_CREATOR = "llmbox"
_EXCEL_DIGITS = 15
_HEADER_ROWS = 20  # that are searched for the header
_PLAIN_NUMBER = re.compile(r"(?!-0$)-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?").fullmatch
_NOT_IN_XML = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ISO_TIME = re.compile(r"(?!0|1[0-8])\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z").fullmatch
_KEPT_PART = re.compile(
    r"\[Content_Types\]\.xml|.*\.rels|.*/|docProps/.*"
    r"|xl/(workbook|styles|sharedStrings|theme/\w+|worksheets/\w+|tables/\w+)\.xml"
).fullmatch
_FORMULA, _EXTENSION = (re.compile(rb"<(?:\w+:)?%b[ >/]" % tag).search for tag in (b"f", b"extLst"))


def write(
    content: Content, layout: Layout, old: Content | None, given: JobInput
) -> Iterator[bytes]:
    tempfile.tempdir = given.scratch  # openpyxl keeps a sheet there
    if layout.rows > MAX_ROWS or len(layout.columns) > MAX_COLUMNS:
        size = f"{MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns"
        raise content.error("E2BIG", f"a sheet holds {size}. Write csv or parquet")
    if layout.rows * len(layout.columns) > MAX_CELLS:
        reason = f"llmbox writes up to {MAX_CELLS:,} cells to a sheet"
        raise content.error("E2BIG", f"{reason}. Write csv or parquet")
    if workbook := old and _load(old, layout):
        _fill(_target(workbook, layout, content), content, layout, old)
        workbook.properties.lastModifiedBy = _CREATOR
    else:
        workbook = _new(content, layout)
    with tempfile.NamedTemporaryFile() as made:
        workbook.save(made.name)
        yield from iter(partial(made.read, PIECE_SIZE), b"")


def _new(content: Content, layout: Layout) -> Any:
    openpyxl = workbooks.library()
    workbook = openpyxl.Workbook(write_only=True)
    workbook.properties.creator = _CREATOR
    sheet = _add_sheet(workbook, layout, content)

    def cell(value: Any) -> Any:
        return _put(openpyxl.cell.WriteOnlyCell(sheet), value) if isinstance(value, str) else value

    for row in _values(content, layout, {}):
        sheet.append([*map(cell, row)])
    return workbook


def _add_sheet(workbook: Any, layout: Layout, content: Content) -> Any:
    name = "Sheet1" if layout.sheet is None else layout.sheet
    if not re.fullmatch(r"[^\\/?*:\[\]]{1,31}", name):
        raise content.error(
            "EINVAL", r"a sheet's name is 1 to 31 characters, without \ / ? * : [ ]"
        )
    sheet = workbook.create_sheet(name)
    sheet.freeze_panes = "A2"
    for at, heading in enumerate(layout.columns, 1):
        width = 20 if heading in layout.dates else min(60, max(12, len(heading) + 3))
        sheet.column_dimensions[workbooks.library().utils.get_column_letter(at)].width = width
    return sheet


def _put(cell: Any, value: Any) -> Any:
    cell.value = value
    if isinstance(value, str):
        cell.data_type = "s"  # or "=1+1" would be a formula, and "#N/A" an error
    return cell


def _values(
    content: Content, layout: Layout, known: dict[tuple[str, str], Any]
) -> Iterator[list[Any]]:
    """The header, then each row. `known` has the value that a column's text stood for before."""

    def escaped(text: str) -> str:
        if len(text := _NOT_IN_XML.sub(lambda c: f"_x{ord(c[0]):04X}_", text)) > MAX_CELL:
            reason = f"a cell holds {MAX_CELL:,} characters, and {quoted(text)} has more"
            raise content.error("E2BIG", f"{reason}. Shorten it, or write csv")
        return text.encode(errors="replace").decode()

    def value_of(given: Any, name: str) -> Any:
        if given is None or given == "" or isinstance(given, bool | float):
            return None if given == "" else given
        text, is_text = as_text(given), isinstance(given, str)
        if is_text and (name, text) in known:
            return known[name, text]
        is_short = len(text.lstrip("-0.").replace(".", "")) <= _EXCEL_DIGITS
        if _PLAIN_NUMBER(text) and is_short and not (is_text and name in layout.texts):
            return float(text) if "." in text else int(text)
        if name in layout.dates and _ISO_TIME(text):
            return datetime.fromisoformat(text[:-1])
        return escaped(text)

    rows = cells_of(content, layout)
    yield [*map(escaped, next(rows, []))]
    for row in rows:
        yield [*map(value_of, row, layout.columns)]


def _load(old: Content, layout: Layout) -> Any:
    """None if it holds only the rows of an earlier write, so that nothing of it need be kept."""
    with workbooks.opened(old) as (glance, _):
        names, about = glance.sheetnames, glance.properties
    is_untouched = (about.creator, about.lastModifiedBy) == (_CREATOR, None)
    with seekable(old) as file, zipfile.ZipFile(file) as archive:
        if strange := [each for each in archive.namelist() if not _KEPT_PART(each)]:
            kind = "formulas" if strange == ["xl/calcChain.xml"] else f"a part, {strange[0]},"
            raise _not_whole(old, f"it has {kind} that llmbox cannot write back")
        sheets = [each for each in archive.namelist() if each.startswith("xl/worksheets/s")]
        is_large = sum(each.file_size for each in archive.infolist()) > MAX_REWRITTEN_MB << 20
        if is_large and is_untouched and names == [layout.sheet or "Sheet1"]:
            return None
        if is_large:
            raise _not_whole(old, f"it unpacks to over {MAX_REWRITTEN_MB} MB")
        for data in map(archive.read, sheets):
            if _FORMULA(data) or _EXTENSION(data):
                kind = "formulas" if _FORMULA(data) else "features of a newer Excel"
                raise _not_whole(old, f"it has {kind} that llmbox cannot write back")
        return workbooks.library().load_workbook(file, rich_text=True)


def _not_whole(old: Content, reason: str) -> CallError:
    advice = "Write to another name; or to replace all of it, fs.remove it first"
    return old.error("ENOTSUP", f"the workbook could not be kept whole, since {reason}. {advice}")


def _target(workbook: Any, layout: Layout, content: Content) -> Any:
    """The sheet that was named, the only one, or the only one that has these columns."""
    sheets = workbook.worksheets
    if layout.sheet is not None:
        named = (each for each in sheets if each.title.lower() == layout.sheet.lower())
        return next(named, None) or _add_sheet(workbook, layout, content)
    if len(sheets) > 1:
        sheets = [each for each in sheets if _header_row(each, layout.columns)]
    if len(sheets) != 1:
        names = ", ".join(map(repr, workbook.sheetnames))
        advice = "Pass {sheet: name} to replace one of them, or to add another"
        raise content.error("EINVAL", f"it has the sheets {names}. {advice}")
    return sheets[0]


def _header_row(sheet: Any, columns: list[str]) -> int | None:
    """The first whose headings are among the columns, or which has all of the columns."""
    wanted = {each.lower() for each in columns}
    rows = sheet.iter_rows(max_row=min(sheet.max_row, _HEADER_ROWS), values_only=True)
    for number, row in enumerate(rows, 1):
        headings = {str(each).strip().lower() for each in row if each is not None}
        if (headings & wanted) in (headings, wanted) and len(headings & wanted) >= min(
            2, len(wanted) or 1
        ):
            return number
    return None


def _fill(sheet: Any, content: Content, layout: Layout, old: Content) -> None:
    """Replaces the table. A title above it stays, as do the columns' formats and widths."""
    top = _header_row(sheet, layout.columns) or 1
    if sheet.tables or any(each.max_row >= top for each in sheet.merged_cells.ranges):
        kind = "a defined table" if sheet.tables else "merged cells"
        raise _not_whole(old, f"the sheet {sheet.title!r} has {kind}, which new rows would not fit")
    cells = [*sheet.iter_rows(min_row=top)]
    if any(cell.hyperlink for row in cells for cell in row):
        raise _not_whole(old, f"the sheet {sheet.title!r} has links, which new rows would not fit")
    places = {str(cell.value).strip(): at for at, cell in enumerate(cells[0] if cells else ())}
    known = _known_values(sheet, old, top)
    header, body = (
        {name: cells[row][at]._style for name, at in places.items() if row < len(cells)}
        for row in (0, 1)
    )
    is_rewrite = layout.is_rewrite and bool(known) and not places.keys().isdisjoint(layout.columns)
    options = TableOptions(sheet=sheet.title)
    missing = (
        {label_of(x[1]): x for x in left_out(old, options, workbooks.cells)} if is_rewrite else {}
    )
    sheet.delete_rows(top, sheet.max_row)
    for number, row in enumerate(_values(content, layout, known), top):
        styles = header if number == top else body
        for at, (name, value) in enumerate(zip(layout.columns, row, strict=True), 1):
            cell = sheet.cell(number, at)
            if name in styles:
                cell._style = copy(styles[name])
            _put(cell, value)
            missing.pop("" if value is None else str(value), None)
    if missing:
        raise would_lose(content, *next(iter(missing.values())))
    if sheet.auto_filter.ref and layout.columns:
        sheet.auto_filter.ref = f"A{top}:{cell.coordinate}"


def _known_values(sheet: Any, old: Content, top: int) -> dict[tuple[str, str], Any]:
    """For each column and text that fs.rows gives, the cell's value. So a date stays a date."""
    old.is_quiet, known, names = True, dict[tuple[str, str], Any](), list[str]()
    if not any(any(each is not None for each in row) for row in sheet.iter_rows(values_only=True)):
        return known
    for number, texts in workbooks.cells(old, TableOptions(sheet=sheet.title)):
        if number == top:
            names = [each.strip() for each in texts]
        for at, (name, text) in enumerate(zip(names, texts, strict=False), 1):
            if number > top and text:
                known.setdefault((name, text), sheet.cell(number, at).value)
    return known
