"""Turns a script's call into a job for the reader."""

from collections.abc import AsyncGenerator
from dataclasses import replace
from pathlib import Path
from typing import Any

from llmbox import logs
from llmbox.errors import CallError
from llmbox.formats.jobs import Document, Lines, Rows
from llmbox.formats.parts import TableOptions
from llmbox.logs.jobs import Heads, LogLines
from llmbox.reader.client import Reader
from llmbox.reader.job import Job
from llmbox.reading.listed import Listed
from llmbox.reading.queries import Queries
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sources.jobs import Pieces, WholeText
from llmbox.sources.source import Source, Use

_FOLDER = Path(__file__).parent
DECLARATIONS = _FOLDER / "api.d.ts"
LIBRARIES = (_FOLDER, *logs.LIBRARIES)

_MAX_NEEDLES = 16

Results = AsyncGenerator[Result, None]


class Readers:
    def __init__(self, space: str, source: Source, reader: Reader, queries: Queries) -> None:
        self._space, self._source, self._reader = space, source, reader
        queries.sources[space] = source
        self.listed = Listed()
        own: dict[str, Method] = {
            "read": self.read,
            "bytes": self.bytes,
            "pieces": self._pieces,
            "lines": self._lines,
            "grep": self._grep,
            "rows": self._rows,
            "data": self._data,
            "logHeads": self._log_heads,
            "logLines": self._log_lines,
        }
        self.methods = {f"{space}.{name}": each for name, each in own.items()}
        self.methods |= queries.methods(space)

    def read(self, call: Call) -> Results:
        instead = "stdin.lines()" if self._space == "stdin" else f"{self._space}.lines(path)"
        return self._run(WholeText(call.optional("encoding", str), instead), call, "file")

    def bytes(self, call: Call) -> Results:
        return self._run(Pieces(unpack=False, is_for_one_array=True), call, "file")

    def _pieces(self, call: Call) -> Results:
        return self._run(Pieces(bool(call.optional("unpack", bool))), call, "file")

    def _lines(self, call: Call) -> Results:
        return self._run(_lines_job(call), call, "files")

    def _grep(self, call: Call) -> Results:
        use: Use = "all" if call.optional("ignored", bool) else "search"
        return self._run(_lines_job(call)._replace(is_grep=True), call, use)

    def _rows(self, call: Call) -> Results:
        return self._run(Rows(_table_options(call)), call, "tables")

    def _data(self, call: Call) -> Results:
        job = Document(call.optional("format", str), call.optional("encoding", str))
        return self._run(job, call, "file")

    def _log_heads(self, call: Call) -> Results:
        """git often ignores logs. Their bytes are counted when they are read in earnest."""
        supply = self.listed.holding(
            self._source.supply(source_names(call), "all", call.optional("since", int))
        )
        job = Heads(call.optional("encoding", str), self._source.common_start)
        return self._reader.stream(job, supply._replace(on_read=None))

    def _log_lines(self, call: Call) -> Results:
        path, lines = call.argument("path", str), _lines_job(call)
        job = LogLines(*lines[:3], *(call.optional(x, str) or "" for x in ("starts", "unwanted")))
        supply = self.listed.supply(path, self._source)
        is_glance = call.optional("isGlance", bool)  # it will be read again
        return self._reader.stream(job, supply._replace(on_read=None) if is_glance else supply)

    def _run(self, job: Job, call: Call, use: Use) -> Results:
        names = [call.argument("path", str)] if use == "file" else source_names(call)
        return self._reader.stream(job, self._source.supply(names, use))


def source_names(call: Call) -> list[str]:
    names = call.argument("source", list)
    if not all(isinstance(name, str) for name in names):
        message = f"{call.method}: the source must be a path, a glob or an array of them"
        raise CallError("ERR_INVALID_ARG_TYPE", message)
    return names


def _lines_job(call: Call) -> Lines:
    needles = call.optional("needles", list) or []
    if len(needles) > _MAX_NEEDLES or not all(each and isinstance(each, str) for each in needles):
        needles = []
    any_case = bool(call.optional("anyCase", bool))
    return Lines(call.optional("encoding", str), needles, any_case, last=call.optional("last", int))


def _table_options(whole: Call) -> TableOptions:
    call = replace(whole, _arguments=whole.optional("options", dict) or {})
    delimiter = call.optional("delimiter", str)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise CallError("ERR_INVALID_ARG_VALUE", 'delimiter must be one character, such as ";"')
    if (quote := call.optional("quote", str)) not in (None, "", '"', "'"):
        raise CallError("ERR_INVALID_ARG_VALUE", """quote must be '"', "'", or "" for none""")
    if call.optional("decimal", str) not in (None, ".", ","):
        raise CallError("ERR_INVALID_ARG_VALUE", 'decimal must be "." or ","')
    if call.optional("dates", str) not in (None, "dmy", "mdy"):
        raise CallError("ERR_INVALID_ARG_VALUE", 'dates must be "dmy" or "mdy"')
    kinds: dict[str, type] = dict.fromkeys(
        ("encoding", "sheet", "path", "decimal", "dates"), str
    ) | {"header": int, "comments": bool, "raw": bool}
    others: dict[str, Any] = {name: call.optional(name, kind) for name, kind in kinds.items()}
    return TableOptions(delimiter=delimiter, quote=quote, **others)
