"""What a file's name says about it."""

import re
from typing import Literal

Kind = Literal["table", "workbook", "json", "log", "text", "archive", "other"]

PACKED = r"\.(?:gz|bz2|xz|zst)"  # the ending of a compressed file
SQLITE = b"SQLite format 3\0"  # how such a database begins
COMPANIONS = ("-wal", "-shm", "-journal")  # the endings of the files that belong to one
_ARCHIVE = re.compile(rf"\.(zip|tar|tgz|tbz2?|txz|tzst|tar{PACKED})$", re.IGNORECASE)
# A path can go on into an archive, a workbook or a database.
WITH_PARTS = r"\.(?i:zip|tar|tgz|tbz2?|txz|tzst|tar\.\w+|xls[xm]|db|sqlite3?)"
HAS_PARTS = re.compile(f"{WITH_PARTS}$")
_ROTATION = re.compile(rf"([._-]\d[\d._-]{{0,20}})?({PACKED})?$")
_LOG = re.compile(r"(^|[._-])(log|out|err)$|^(syslog|messages|dmesg|secure|maillog)$")
_EXTENSIONS: dict[Kind, tuple[str, ...]] = {
    "table": (".csv", ".tsv", ".tab", ".psv"),
    "workbook": (".xlsx", ".xlsm"),
    "json": (".json", ".jsonl", ".ndjson", ".geojson", ".har"),
    "text": (".txt", ".dat"),
}


def kind_of(name: str) -> Kind:
    name = without_query(name)
    if _ARCHIVE.search(name):
        return "archive"
    base = unrotated(name).lower()
    kinds = (kind for kind, endings in _EXTENSIONS.items() if base.endswith(endings))
    return next(kinds, "log" if _LOG.search(base) else "other")


def is_url(name: str) -> bool:
    return name.startswith(("http://", "https://"))


def without_query(name: str) -> str:
    return re.split("[?#]", name)[0] if is_url(name) else name


def unrotated(name: str) -> str:
    """app.log, for app.log.2.gz."""
    return _ROTATION.sub("", name, count=1) or name


def family(name: str) -> str:
    """The same for names that differ only in their numbers, dates or compression."""
    return re.sub(r"\d+([._-]\d+)*", "*", unrotated(name))


def extension(name: str) -> str:
    stem, _, ending = unrotated(name).rpartition(".")
    return f".{ending}" if stem else "without extension"
