"""Takes a query's files as they come, then runs it."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from typing import Any, Self

from llmbox.duck import results
from llmbox.duck.database import MemoryBudget, connect, literal
from llmbox.duck.served import File, Served
from llmbox.errors import CallError
from llmbox.reader.job import JobInput, Part
from llmbox.sources.content import Content
from llmbox.sql.queries import INEXACT, Query
from llmbox.sql.staging import Staged, Stager
from llmbox.sql.views import View, Workshop

_MAX_HEAP_MB = 4096
_BYTES_FOR_A_CELL = 40  # in the isolate, besides its text
_LARGEST_BATCH = 16 << 20


class Execution(ExitStack):
    def __init__(self, query: Query, given: JobInput, keeps_strings: bool = False) -> None:
        super().__init__()
        self._query, self._given, self._keeps_strings = query, given, keeps_strings
        self._served = Served()

    def __enter__(self) -> Self:
        budget = MemoryBudget(self._given.max_memory, self._given.scratch)
        self._connection = self.enter_context(connect(budget, self._served))
        self._pool = self.enter_context(ThreadPoolExecutor(2))
        workshop = Workshop(self._query, self._connection, self._served, self._given, self._stager)
        try:
            self._views = [View(each, workshop, self._keeps_strings) for each in self._query.tables]
        except BaseException as error:
            self.__exit__(type(error), error, error.__traceback__)
            raise
        return self

    def add(self, content: Content) -> Iterator[None]:
        """Yields now and then, so that progress can be shown."""
        return self._views[content.table].add(content)

    def result(self, parameters: Any) -> list[Part]:
        """Runs the query and returns all of its rows, so that a failure sends no partial result."""
        self._create_views()
        names, batches = results.rows(self._connection, self._query.text, _revived(parameters))
        parts = [Part(json.dumps(names).encode(), "names")]
        room = (min(self._given.max_memory, _MAX_HEAP_MB) << 20) // 2
        for text, count in batches:
            parts.append(Part(text, "values"))
            if (room := room - 2 * len(text) - count * len(names) * _BYTES_FOR_A_CELL) < 0:
                advice = "Aggregate it, select fewer columns, or add a LIMIT; fs.rows streams"
                raise CallError("E2BIG", f"E2BIG: the result is too large for the script. {advice}")
        for file in self._served.files.values():
            if isinstance(file, File) and file.is_in_place:
                self._given.report.read_up_to(file.name, file.reached)
        return parts

    def copy(self, path: str) -> None:
        """Its result, to a Parquet file."""
        self._create_views()
        target = f"{literal(path)} (format parquet, use_tmp_file false)"
        self._connection.execute(f"copy ({self._query.text}) to {target}")

    def _create_views(self) -> None:
        for view in self._views:
            view.finish()
        elsewhere = {name for view in self._views for name in view.names}
        for view, table in zip(self._views, self._query.tables, strict=True):
            view.create(self._query.uses.names_left_for(table.view, elsewhere))
        if INEXACT in self._query.text:
            self._connection.execute(
                f"create macro {INEXACT}(x decimal(38, 10)) as x::double, (x) as x"
            )

    def _stager(self, wanted: Mapping[str, str] | None) -> Stager:
        folder = self._given.scratch or tempfile.gettempdir()
        size = min(_LARGEST_BATCH, self._given.max_memory << 13)
        return Stager(Staged(wanted), self._connection, self._served, self._pool, folder, size)


def _revived(value: Any) -> Any:
    """See `parameter` in reading/tables.js."""
    if isinstance(value, list):
        return [*map(_revived, value)]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"$date"}:
        return datetime.fromisoformat(value["$date"]).replace(tzinfo=None)
    if value.keys() == {"$number"}:
        return float(value["$number"])
    return {key: _revived(inner) for key, inner in value.items()}
