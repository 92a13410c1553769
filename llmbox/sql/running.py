"""Takes a query's files as they come, then runs it."""

from contextlib import ExitStack
from datetime import datetime
from typing import Any, Self

import duckdb

from llmbox.duck import results
from llmbox.duck.database import MemoryBudget, connect, literal
from llmbox.duck.served import File, Served
from llmbox.errors import CallError
from llmbox.reader.job import JobInput, Part
from llmbox.sources.content import Content
from llmbox.sql.column_types import MISFIT
from llmbox.sql.queries import Query
from llmbox.sql.staging import Staging
from llmbox.sql.views import View

_MAX_HEAP_MB = 4096
_BYTES_FOR_A_CELL = 40  # in the isolate, besides its text


class Execution(ExitStack):
    def __init__(self, query: Query, given: JobInput) -> None:
        super().__init__()
        self._query, self._report, self._keep_open = query, given.report, given.keep_open
        self._room = MemoryBudget(given.max_memory, given.scratch)
        self._served = Served()
        self._views: dict[int, View] = {}

    def __enter__(self) -> Self:
        self._connection = self.enter_context(connect(self._room, self._served))
        return self

    def add(self, content: Content) -> None:
        self._view(content.table).add(content, self._keep_open)

    def result(self, parameters: Any) -> list[Part]:
        """None of it is sent until it is known to stand."""
        views = [self._view(table) for table, _ in enumerate(self._query.tables)]
        parts = None
        if any(view.plain for view in views):
            parts = self._hopefully(views, _revived(parameters))
        if parts is None:
            for view in views:
                view.read_in_full()
                view.create(trusts_plain=False)
            parts = self._run(_revived(parameters))
        for file in self._served.files.values():
            if isinstance(file, File) and file.is_in_place:
                self._report.read_up_to(file.name, file.reached)
        return parts

    def copy(self, rows: Content, path: str) -> None:
        """To a Parquet file, from the query's one table."""
        rows.is_quiet = True
        self.add(rows)
        self._view(0).create(trusts_plain=False)
        target = f"{literal(path)} (format parquet, use_tmp_file false)"
        self._connection.execute(f"copy ({self._query.text}) to {target}")

    def _view(self, table: int) -> View:
        if table not in self._views:
            staging = Staging(self._connection, self._served, f"_llmbox_{table}")
            named = self._query.tables[table]
            self._views[table] = View(named, staging, self._connection, self._served, self._report)
        return self._views[table]

    def _hopefully(self, views: list[View], parameters: Any) -> list[Part] | None:
        files = [plain for view in views for plain in view.plain.values()]
        try:
            for plain in files:
                plain.start_watching()
            for view in views:
                view.create(trusts_plain=True)
            parts = self._run(parameters)
            return parts if all(plain.was_regular() for plain in files) else None
        except duckdb.BinderException as error:
            if "VARCHAR" in str(error) and any(view.has_blank_column for view in views):
                return None
            raise
        except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
            if (
                MISFIT in str(error)
                or "CSV" in str(error)
                or not all(x.was_regular() for x in files)
            ):
                return None
            raise
        finally:
            for plain in files:
                plain.stop_watching()

    def _run(self, parameters: Any) -> list[Part]:
        parts, room = [], (min(self._room.megabytes, _MAX_HEAP_MB) << 20) // 2
        for part, cells in results.parts(self._connection, self._query.text, parameters):
            parts.append(part)
            if (room := room - 2 * len(part.body) - cells * _BYTES_FOR_A_CELL) < 0:
                advice = "Aggregate it, select fewer columns, or add a LIMIT; fs.rows streams"
                raise CallError("E2BIG", f"E2BIG: the result is too large for the script. {advice}")
        return parts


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
