"""A database in memory, for one query. Its own lock holds where there is no Landlock."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import duckdb

from llmbox.duck.served import PREFIX, Served
from llmbox.errors import CallError, no_room

Connection = duckdb.DuckDBPyConnection
_SHARE = 0.6  # of the reader's memory: DuckDB does not count all that it uses
_MB_FOR_A_THREAD = 256
_DISK_IS_FULL = re.compile("No space left|quota exceeded|File too large|max_temp_directory_size")
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_file_cache": False,
    "python_enable_replacements": False,
}


class MemoryBudget(NamedTuple):
    megabytes: int = 256
    scratch: str | None = None  # a folder to spill to


@contextmanager
def connect(room: MemoryBudget, served: Served | None = None) -> Iterator[Connection]:
    megabytes = max(room.megabytes, MemoryBudget().megabytes)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    sizes: dict[str, Any] = {
        "memory_limit": f"{int(megabytes * _SHARE)}MiB",
        "threads": min(cores or 1, megabytes // _MB_FOR_A_THREAD),
        "temp_directory": f"{room.scratch}/{uuid.uuid4().hex}" if room.scratch else "",
    }
    with errors(), duckdb.connect(config=_SETTINGS | sizes) as connection:
        if served:
            connection.register_filesystem(served)
        allowed = ", ".join(map(literal, filter(None, [PREFIX, room.scratch])))
        connection.execute(
            f"set global TimeZone = 'UTC'; set enable_progress_bar = false;"
            " set lambda_syntax = 'ENABLE_SINGLE_ARROW';"
            f" set allowed_directories = [{allowed}];"
            " set enable_external_access = false; set lock_configuration = true"
        )
        yield connection


@contextmanager
def errors() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if _DISK_IS_FULL.search(str(error)):
            raise no_room("the query") from error
        if isinstance(error, duckdb.OutOfMemoryException):
            reason = str(error).partition("\n")[0]
            advice = "Select fewer columns or groups, or raise --max-memory"
            message = f"ENOMEM: the query ran out of memory. {advice}. ({reason})"
            raise CallError("ENOMEM", message) from error
        message = re.sub(r"\n+LINE \d+:.*", "", str(error).replace(PREFIX, ""), flags=re.DOTALL)
        raise CallError("ERR_SQL", message.strip()) from error


def literal(text: str) -> str:
    return "'{}'".format(text.replace("'", "''").replace("\0", "\ufffd"))


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def identifier(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""').replace("\0", "\ufffd"))
