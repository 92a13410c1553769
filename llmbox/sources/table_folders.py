"""A folder that stands for one table, as Spark and its relatives write them."""

import os
import re

from llmbox.errors import CallError
from llmbox.notes import Tally, Topic
from llmbox.sources import file_kinds
from llmbox.sources.source import Use

_VERSIONED = {
    "Delta Lake": r"/_delta_log/",
    "Hudi": r"/\.hoodie/",
    "Iceberg": r"/metadata/[^/]*\.metadata\.json$",
}
_UNFINISHED = Topic("skipped files in _temporary, which a job had not finished", kind="remark")


def require_plain_table(folder: str, paths: list[str]) -> None:
    for kind, sign in _VERSIONED.items():
        if any(re.search(sign, each[len(folder) :]) for each in paths):
            raise CallError(
                "EINVAL",
                f"EINVAL: '{folder}' is a table of {kind}, whose files also hold rows that were"
                " deleted or replaced. Export it first. To read every file anyway, use a glob",
                path=folder,
            )


def is_unfinished(path: str, pattern: str, use: Use, skipped: Tally) -> bool:
    """Of a file that a glob matched. If it is, `skipped` is told."""
    if found := use == "tables" and "/_temporary/" in path and "_temporary" not in pattern:
        skipped.add(_UNFINISHED, path)
    return found


def is_marker(path: str, folder: str) -> bool:
    return bool(re.search(r"/[_.]", path[len(folder) :]))


def tables_among(paths: list[str], folder: str) -> list[str]:
    """As Spark writes a table: files of one kind, beside markers such as _SUCCESS."""
    kinds = {file_kinds.extension(os.path.basename(each)).lower() for each in paths}
    if ".parquet" in kinds or len(kinds) == 1:
        return [x for x in paths if len(kinds) == 1 or x.lower().endswith(".parquet")]
    fault = "no files"
    if kinds:
        example = f"{os.path.basename(folder)}/*{max(kinds, key=lambda x: x[0] == '.')}"
        fault = f"files of several kinds. Name some, as in '{example}'"
    raise CallError("EISDIR", f"EISDIR: '{folder}' is a folder with {fault}", path=folder)
