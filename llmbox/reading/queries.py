"""sql(). The reader says which tables a query names; each is then checked and opened."""

import json
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from itertools import groupby

from llmbox.errors import CallError
from llmbox.notes import Note
from llmbox.reader.client import Opened, Reader, Supply
from llmbox.reading.script_rows import ScriptRows
from llmbox.sandbox.capability import Call, Method, Refusal, Result
from llmbox.sources.source import Source
from llmbox.sql.jobs import NamedTables, RunQuery, TableName
from llmbox.system.wording import cut


class Queries:
    """One agent's. A query can join any of the sources that it was granted."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.rows = reader, ScriptRows()
        self.sources: dict[str, Source] = {}  # by their spaces

    def methods(self, space: str) -> dict[str, Method]:
        return {
            f"{space}.sqlTables": self._script_tables,
            f"{space}.sql": self._sql,
            **self.rows.methods,
        }

    def close(self) -> None:
        self.rows.close()

    async def after_script(self) -> str:
        """One that was killed cannot drop its rows."""
        self.rows.close()
        return ""

    async def _script_tables(self, call: Call) -> Result:
        """Which of the parameters that hold rows stand where a table goes."""
        tables = await self._tables(call.body.decode(), call.argument("candidates", list))
        return Result([each.parameter for each in tables if each.parameter])

    async def _sql(self, call: Call) -> AsyncGenerator[Result, None]:
        """The body is the query, a NUL, and the parameters as JSON."""
        query, _, parameters = call.body.decode().rpartition("\0")
        spools = call.argument("spools", dict)
        files = self._files(await self._tables(query, [*spools]), spools)
        supply = Supply(files, self._count, lambda path: self._source_of(path).is_visible(path))
        job = RunQuery(query, [*spools], json.loads(parameters))
        async with aclosing(self.reader.stream(job, supply)) as results:
            async for result in results:
                yield result

    async def _tables(self, query: str, candidates: list[str]) -> list[TableName]:
        try:
            return (await self.reader.ask(NamedTables(query, [*map(str, candidates)])))[0]
        except CallError as error:
            if error.code != "EACCES":
                raise
            raise Refusal(cut(query, 200), str(error), "the query") from None

    async def _files(
        self, tables: list[TableName], spools: dict[str, int]
    ) -> AsyncGenerator[Sequence[Opened | Note], None]:
        for number, table in enumerate(tables):
            if table.parameter:
                descriptor = self.rows[spools[table.parameter]].descriptor
                yield [Opened(f"${table.parameter}", descriptor, table=number)]
                continue
            for source, names in groupby(table.sources, self._source_of):
                async with aclosing(source.supply([*names], "tables").files) as batches:
                    async for batch in batches:
                        yield [
                            x._replace(table=number) if isinstance(x, Opened) else x for x in batch
                        ]

    def _source_of(self, name: str) -> Source:
        """The mounts come last, since they would claim nearly any name."""
        ranked = sorted(self.sources, key=lambda space: space == "fs")
        if found := next((x for x in ranked if self.sources[x].claims(name)), None):
            return self.sources[found]
        how = "it is a URL, and SQL reads files" if "://" in name else "--mount would allow it"
        raise Refusal(name, how, f"the table {name}")

    def _count(self, name: str, size: int) -> None:
        if not name.startswith("$"):
            self._source_of(name).count(name, size)
