"""A workbook's sheet names, and a small copy of it. Neither needs openpyxl, which is slow."""

import re
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

_INDEX = "xl/workbook.xml"
_MAX_PART, _MAX_PARTS = 1 << 20, 100
# How much of a part is kept, the element after which it may be cut, and those then left open.
_CUTS = {
    "xl/worksheets/": (40 << 10, b"row", (b"sheetData", b"worksheet")),
    "xl/sharedStrings": (96 << 10, b"si", (b"sst",)),
}


def sheets(archive: ZipFile) -> dict[str, bool]:
    """Whether each is visible."""
    with archive.open(_INDEX) as index:
        found = ElementTree.fromstring(index.read(_MAX_PART)).iterfind(".//{*}sheet")
    return {each.get("name", ""): each.get("state", "visible") == "visible" for each in found}


def shortened(archive: ZipFile) -> tuple[bytes, bool]:
    """With only the first rows of each sheet; and whether those are all."""
    copy, is_whole = BytesIO(), True
    names = [each for each in archive.namelist() if each.endswith((".xml", ".rels"))]
    with ZipFile(copy, "w") as short:
        for name in names[:_MAX_PARTS]:
            cuts = (cut for start, cut in _CUTS.items() if name.startswith(start))
            size, element, parents = next(cuts, (_MAX_PART, b"", ()))
            with archive.open(name) as part:
                data = part.read(size)
            if len(data) == size:
                is_whole = False
                if ends := list(re.finditer(rb"</(\w+:|)%b>" % element, data)):
                    closers = (b"</%b%b>" % (ends[-1][1], each) for each in parents)
                    data = data[: ends[-1].end()] + b"".join(closers)
            short.writestr(name, data)
    return copy.getvalue(), is_whole and len(names) <= _MAX_PARTS
