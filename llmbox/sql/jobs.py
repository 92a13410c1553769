"""The jobs behind sql(). They run in the reader that has a scratch folder."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from llmbox.reader.job import JobInput, Part

_PROGRESS_SECONDS = 0.1


class TableName(NamedTuple):
    sources: list[str]
    parameter: str | None  # if it is the script's own rows, as in `from $users`
    log_options: dict[str, Any] | None  # if it is a call of logs()
    may_be_log: bool  # it is a bare name


class Plan(NamedTuple):
    tables: list[TableName]
    names: list[str]  # of the columns that the query uses, in lower case
    aliases: list[str]  # those of them that it gives to columns of its own
    levels: list[str]  # its texts that are a log's levels
    uses_all: bool
    rows_shown: int | None  # if it only shows a table's first rows, or describes it
    demands: list[Any]  # that a row of its only table must meet: see narrowing.py


class PlanQuery(NamedTuple):
    query: str
    candidates: list[str]  # the parameters that could be tables

    def answer(self, given: JobInput) -> Plan:
        from llmbox.sql import logs
        from llmbox.sql.queries import LOGS, Query

        query = Query(self.query, self.candidates)
        tables = [
            TableName(
                each.sources,
                each.parameter,
                logs.options_of(each) if each.function == LOGS else None,
                not each.function,
            )
            for each in query.tables
        ]
        uses = query.uses
        names, aliases, levels = [*uses.names], [*uses.aliases], logs.levels_among(uses.texts)
        return Plan(tables, names, aliases, levels, uses.is_all, uses.rows_shown, query.demands)


class IsLog(NamedTuple):
    """By the first file of the supply."""

    names: list[str]
    levels: list[str]

    def answer(self, given: JobInput) -> bool:
        from llmbox.formats.tables import tables_in
        from llmbox.sources.inputs import Inputs
        from llmbox.sql import logs

        content = next(tables_in(Inputs(given)), None)
        return bool(content and logs.is_log(content, self.names, self.levels))


class RunQuery(NamedTuple):
    query: str
    script_tables: list[str]
    logs: list[int]  # the places of the tables that are logs
    parameters: Any

    def run(self, given: JobInput) -> Iterator[Part]:
        from llmbox.formats.tables import tables_in
        from llmbox.sources.inputs import Inputs
        from llmbox.sql.queries import LOGS, Query
        from llmbox.sql.running import Execution

        query = Query(self.query, self.script_tables)
        for at in self.logs:
            query.tables[at] = query.tables[at]._replace(function=LOGS)
        with Execution(query, given) as execution:
            for content in tables_in(Inputs(given)):
                yield Part(b"")  # so that the parent can name the file, if it is the reader's last
                shown = time.monotonic()
                for _ in execution.add(content):
                    if time.monotonic() > shown + _PROGRESS_SECONDS:
                        shown = time.monotonic()
                        yield Part(b"")
            yield from execution.result(self.parameters)
