"""fs.sql. The reader says which files a query names; each is then checked and opened as any is."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing

from llmbox.effects.ledger import Ledger
from llmbox.errors import CallError
from llmbox.mounts import reading
from llmbox.mounts.mounts import Mounts
from llmbox.mounts.sources import Source, Sources
from llmbox.reader.client import Reader, with_inputs
from llmbox.sandbox.capability import Call, Method, Refusal, Result
from llmbox.system.wording import cut


class Sql:
    def __init__(self, mounts: Mounts, reader: Reader, ledger: Ledger) -> None:
        self._mounts, self._reader, self._ledger = mounts, reader, ledger
        self.methods: dict[str, Method] = {"fs.sql": self._sql}

    async def _sql(self, call: Call) -> AsyncGenerator[Result, None]:
        """The body is the query, a NUL, and the parameters as JSON."""
        query, _, parameters = call.body.rpartition(b"\0")
        sources = Sources(self._mounts, self._reader)
        found = _of_tables(sources, await self._tables(query))
        origin = reading.origin(self._mounts, found, sources.skipped, for_tables=True)
        origin = with_inputs([query, parameters], origin._replace(on_read=self._ledger.read))
        arguments = {"max_memory": self._reader.max_memory}
        async with aclosing(self._reader.stream("sql", arguments, origin)) as results:
            async for result in results:
                yield result

    async def _tables(self, query: bytes) -> list[list[str]]:
        try:
            answer = await self._reader.answer("sql_sources", {}, query)
        except CallError as error:
            if error.code != "EACCES":
                raise
            raise Refusal(
                cut(query[:1000].decode(errors="ignore"), 200), str(error), "the query"
            ) from None
        return [[*map(str, names)] for names in json.loads(answer.body)]


async def _of_tables(sources: Sources, tables: list[list[str]]) -> AsyncGenerator[Source, None]:
    for group, names in enumerate(tables):
        async with aclosing(sources.expand(names)) as found:
            async for source in found:
                yield source._replace(group=group)
