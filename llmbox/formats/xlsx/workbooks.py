"""An xlsx workbook: its sheets, and one's cells as text."""

import mimetypes
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse, islice
from typing import Any, NamedTuple

from llmbox.errors import CallError
from llmbox.formats.cells.figures import Stored
from llmbox.formats.grid import grid
from llmbox.formats.parts import Piece, TableOptions
from llmbox.sources.content import Content
from llmbox.sources.seekable import seekable

MAX_WORKBOOK_MB = 500  # of what is held in memory, which is all but the sheets
_COVER_ROWS = 20
_SAVE = "Save it as xlsx or CSV"
_OTHER_KINDS = {
    "content.xml": "an OpenDocument file, such as .ods",
    "xl/workbook.bin": "a binary .xlsb workbook",
    "Index/Document.iwa": "an Apple Numbers file",
}
_UNCALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")


class Sheet(NamedTuple):
    name: str
    has_data: bool
    is_hidden: bool


def library() -> Any:
    mimetypes.knownfiles = []  # openpyxl would read the system's, which the reader cannot
    import openpyxl

    return openpyxl


def rows(content: Content, options: TableOptions) -> Iterator[Piece]:
    return grid.pieces(content, options, cells)


def cells(content: Content, options: TableOptions) -> Iterator[tuple[int, list[str]]]:
    with opened(content) as (workbook, is_uncalculated):
        from llmbox.formats.xlsx.worksheets import Worksheet

        sheet, last = choose(content, workbook, options.sheet), 0
        for line, texts in Worksheet(sheet, content, is_uncalculated).rows():
            grid.size_of_row(
                content, texts
            )  # before any is searched: one text can be in every cell
            yield from [(line - 1, [])] if line > last + 1 else []  # an empty row is not saved
            stripped = (each if isinstance(each, Stored) else each.strip() for each in texts)
            yield (last := line), texts if options.raw else [*stripped]


@contextmanager
def opened(content: Content) -> Iterator[tuple[Any, bool]]:
    """The workbook, and whether it asks to be calculated when it is opened."""
    if not content.head(2).startswith(b"PK"):
        reason = f"it is an old .xls file, or a workbook with a password. {_SAVE}, with no password"
        raise content.error("EINVAL", reason)
    openpyxl = library()
    with seekable(content) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                is_uncalculated = _inspect(content, archive)
            workbook = openpyxl.load_workbook(file, read_only=True, keep_links=False)
            yield workbook, is_uncalculated
        except (CallError, MemoryError):
            raise
        except Exception as error:  # openpyxl passes on whatever zip and XML raise
            reason = f"it is a zip file, but not a readable xlsx workbook ({error})"
            raise content.error("EBADMSG", reason) from error


def _inspect(content: Content, archive: zipfile.ZipFile) -> bool:
    names = archive.namelist()
    for name, kind in _OTHER_KINDS.items():
        if name in names:
            raise content.error("EBADMSG", f"it is {kind}, which cannot be read. {_SAVE}")
    held = (each for each in archive.infolist() if "/worksheets/" not in each.filename)
    _require_fits(content, sum(each.file_size for each in held))
    main = archive.read("xl/workbook.xml") if "xl/workbook.xml" in names else b""
    if b"purl.oclc.org/ooxml/spreadsheetml" in main:
        raise content.error("EBADMSG", f"it is Strict Open XML, which cannot be read. {_SAVE}")
    return bool(_UNCALCULATED.search(main))


def _described(sheet: Any) -> Sheet:
    from llmbox.formats.xlsx.worksheets import has_data

    try:
        is_filled = has_data(sheet)
    except (SyntaxError, zipfile.BadZipFile):  # damage there must not keep the others from use
        is_filled = True
    return Sheet(sheet.title, is_filled, sheet.sheet_state != "visible")


def _is_cover(sheet: Any) -> bool:
    """It is empty or has one line. Or it has a few, and its name says what it is."""
    from llmbox.formats.xlsx.worksheets import filled_cells

    try:
        counts = [*islice(filter(None, filled_cells(sheet)), _COVER_ROWS + 1)]
    except (SyntaxError, zipfile.BadZipFile):
        return False
    is_named = re.search(r"(?i)cover|title|deckblatt|read ?me|about|notes|info|intro", sheet.title)
    return counts in ([], [1]) or bool(is_named and len(counts) <= _COVER_ROWS and max(counts) <= 2)


def choose(content: Content, workbook: Any, wanted: str | None) -> Any:
    by_name = {sheet.title: sheet for sheet in workbook.worksheets}
    if not by_name:
        raise content.error("EBADMSG", "it is an xlsx workbook with no sheet of cells")
    if wanted is not None:
        fitting = [each for each in by_name if each.strip().lower() == wanted.strip().lower()]
        if not fitting:
            names = ", ".join(map(repr, by_name))
            raise content.error("ENOENT", f"it has no sheet {wanted!r}, only {names}")
        return by_name.get(wanted) or by_name[fitting[0]]
    visible = [x for x in by_name.values() if x.sheet_state == "visible"] or [*by_name.values()]
    first = next(filterfalse(_is_cover, visible), visible[0]) if visible[1:] else visible[0]
    for cover in visible[: visible.index(first)]:
        content.remark(
            "cover sheets", f"passed over the sheet {cover.title!r}, which has no table."
        )
        del by_name[cover.title]
    others = (_described(sheet) for sheet in by_name.values() if sheet is not first)
    if filled := [f"{x.name!r}{' (hidden)' * x.is_hidden}" for x in others if x.has_data]:
        content.warn(
            "workbooks with other sheets",
            f"read only the sheet {first.title!r}. {{sheet}} chooses another."
            f" There is data in {', '.join(filled)}.",
        )
    return first


def _require_fits(content: Content, size: int) -> None:
    if size > MAX_WORKBOOK_MB << 20:
        raise content.error("EFBIG", f"a workbook can be {MAX_WORKBOOK_MB} MB. Save it as CSV")
