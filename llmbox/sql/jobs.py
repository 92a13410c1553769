"""The jobs behind sql(). They run in the reader that has a scratch folder."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from llmbox.reader.job import JobInput, Part

_PROGRESS_SECONDS = 0.1


class TableName(NamedTuple):
    sources: list[str]
    parameter: str | None  # if it is the script's own rows, as in `from $users`


class NamedTables(NamedTuple):
    query: str
    candidates: list[str]  # the parameters that could be tables

    def answer(self, given: JobInput) -> list[TableName]:
        from llmbox.sql.queries import Query

        return [
            TableName(x.sources, x.parameter) for x in Query(self.query, self.candidates).tables
        ]


class RunQuery(NamedTuple):
    query: str
    script_tables: list[str]
    parameters: Any

    def run(self, given: JobInput) -> Iterator[Part]:
        from llmbox.formats.tables import tables_in
        from llmbox.sources.inputs import Inputs
        from llmbox.sql.queries import Query
        from llmbox.sql.running import Execution

        with Execution(Query(self.query, self.script_tables), given) as execution:
            for content in tables_in(Inputs(given)):
                yield Part(b"")  # so that the parent can name the file, if it is the reader's last
                shown = time.monotonic()
                for _ in execution.add(content):
                    if time.monotonic() > shown + _PROGRESS_SECONDS:
                        shown = time.monotonic()
                        yield Part(b"")
            yield from execution.result(self.parameters)
