"""An xlsx workbook: its sheets, and one's cells as text."""

import mimetypes
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from llmbox.errors import CallError
from llmbox.formats.grid.grid import Grid
from llmbox.formats.grid.sending import parts
from llmbox.formats.parts import TableOptions
from llmbox.reader.job import Part
from llmbox.sources.content import Content
from llmbox.sources.seekable import seekable

MAX_WORKBOOK_MB = 500  # of what is held in memory, which is all but the sheets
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


def rows(content: Content, options: TableOptions) -> Iterator[Part]:
    return parts(content, Grid(content, cells(content, options.sheet), options.header))


def cells(content: Content, wanted: str | None) -> Iterator[tuple[int, list[str]]]:
    with opened(content) as (workbook, is_uncalculated):
        from llmbox.formats.xlsx.worksheets import Worksheet

        sheet = _choose(content, workbook, wanted)
        yield from Worksheet(sheet, content, is_uncalculated).rows()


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


def _choose(content: Content, workbook: Any, wanted: str | None) -> Any:
    by_name = {sheet.title: sheet for sheet in workbook.worksheets}
    if not by_name:
        raise content.error("EBADMSG", "it is an xlsx workbook with no sheet of cells")
    if wanted is not None:
        if wanted not in by_name:
            names = ", ".join(map(repr, by_name))
            raise content.error("ENOENT", f"it has no sheet {wanted!r}, only {names}")
        return by_name[wanted]
    first = min(by_name.values(), key=lambda sheet: sheet.sheet_state != "visible")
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
