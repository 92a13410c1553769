"""Starts a reader. This imports little, so that it can run before anything else has."""

import socket

from llmbox.sandbox.spawn import Program, Spawned, spawn

_PACKAGES = (
    "llmbox",
    "apsw",
    "backports",
    "msgspec",
    "duckdb",
    "_duckdb",
    "et_xmlfile",
    "fsspec",
    "isal",
)
_PACKAGES_TOO = ("openpyxl", "py_mini_racer", "selectolax", "webencodings", "xmltodict", "yaml")
READER = Program("llmbox.reader.main", _PACKAGES + _PACKAGES_TOO)
SQL_READER = READER._replace(module="llmbox.sql.main")

_early: list[tuple[Spawned, socket.socket]] = []


def start_sql_early() -> None:
    """Let it import DuckDB while this process is still importing."""
    _early.append(start(SQL_READER))


def start(program: Program) -> tuple[Spawned, socket.socket]:
    """With the socket that descriptors go by."""
    if _early and program is SQL_READER:
        return _early.pop()
    hatch, theirs = socket.socketpair()
    hatch.setblocking(False)
    with theirs:
        return spawn(program, theirs.fileno()), hatch
