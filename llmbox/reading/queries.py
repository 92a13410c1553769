"""sql(). The reader says which tables a query names; each is then checked and opened."""

import json
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from itertools import groupby
from typing import NamedTuple

from llmbox.errors import CallError
from llmbox.notes import Note
from llmbox.reader.client import Opened, Reader, Supply
from llmbox.reading.kept_logs import Kept, KeptLogs, Key, key_of
from llmbox.reading.script_rows import ScriptRows
from llmbox.sandbox.capability import Call, Method, Refusal, Result
from llmbox.sources.file_kinds import kind_of
from llmbox.sources.source import Source
from llmbox.sources.spool import Spool
from llmbox.sql.jobs import IsLog, Plan, PlanQuery, RunQuery, TableName
from llmbox.system.wording import cut


class _Log(NamedTuple):
    """A table of the query at hand that the script is to make, unless it was kept."""

    key: Key | None
    names: list[str] | None
    kept: Kept | None


class Queries:
    """One agent's. A query can join any of the sources that it was granted."""

    def __init__(self, reader: Reader, kept: KeptLogs) -> None:
        self.reader, self.rows, self._kept = reader, ScriptRows(), kept
        self.sources: dict[str, Source] = {}  # by their spaces
        self._plans: dict[str, tuple[Plan, dict[int, _Log]]] = {}  # by the text of each query

    def methods(self, space: str) -> dict[str, Method]:
        return {f"{space}.sqlPlan": self._plan, f"{space}.sql": self._sql, **self.rows.methods}

    def close(self) -> None:
        self.rows.close()
        self._plans.clear()

    async def after_script(self) -> str:
        """One that was killed cannot drop its rows."""
        self.close()
        return ""

    async def _plan(self, call: Call) -> Result:
        """What the script must hand over first: some of its parameters, and logs as tables."""
        query, candidates = call.body.decode(), [*map(str, call.argument("candidates", list))]
        try:
            plan, _ = await self.reader.ask(PlanQuery(query, candidates))
        except CallError as error:
            if error.code != "EACCES":
                raise
            raise Refusal(cut(query, 200), str(error), "the query") from None
        logs, orders = {}, {}
        for at, table in enumerate(plan.tables):
            if not table.parameter:
                table.sources[:] = [self._source_of(x).prepare(x, call) for x in table.sources]
            if table.log_options is not None or await self._is_log(table, plan):
                logs[at], orders[at] = await self._log(table, plan)
        self._plans[query] = plan, logs
        parameters = [each.parameter for each in plan.tables if each.parameter]
        return Result({"parameters": parameters, "logs": {k: x for k, x in orders.items() if x}})

    async def _is_log(self, table: TableName, plan: Plan) -> bool:
        name = table.sources[0]
        if not table.may_be_log or kind_of(name) in ("json", "workbook"):
            return False
        supply = self._source_of(name).supply([name], "tables")._replace(on_read=None)
        return (await self.reader.ask(IsLog(plan.names, plan.levels), supply))[0]

    async def _log(self, table: TableName, plan: Plan) -> tuple[_Log, dict[str, object] | None]:
        """With the order for entries/table.js, if it has to be made."""
        source, options = self._source_of(table.sources[0]), table.log_options or {}
        key = await key_of(source, table.sources, repr(options))
        names = None if plan.uses_all else plan.names
        if key and plan.demands and not ((kept := self._kept.get(key)) and kept.has(names)):
            key = key[0], repr((options, plan.demands))
        if (kept := self._kept.get(key)) and key and kept.has(names):
            for file in key[0]:
                source.count(file.name, file.size)
            return _Log(key, names, kept), None
        if plan.rows_shown is not None:
            key, kept = None, None  # the table will not be whole
        names = names if names is None or not kept else [*{*names, *(kept.names or ())}]
        space = next(space for space, each in self.sources.items() if each is source)
        order: dict[str, object] = {"space": space, "sources": table.sources, "options": options}
        uses: dict[str, object] = {
            "names": names,
            "mentioned": plan.names,
            "aliases": plan.aliases,
            "shown": plan.rows_shown,
            "demands": plan.demands,
        }
        return _Log(key, names, None), order | uses

    async def _sql(self, call: Call) -> AsyncGenerator[Result, None]:
        """The body is the query, a NUL, and the parameters as JSON.

        `spools` are by a parameter's name or a log's place, as are the logs' `notes`.
        """
        query, _, parameters = call.body.decode().rpartition("\0")
        if query not in self._plans:
            raise CallError("EINVAL", "EINVAL: that query was not planned")
        (plan, logs), numbers = self._plans.pop(query), call.argument("spools", dict)
        spools = {name: self.rows[number] for name, number in numbers.items()}
        for at, log in logs.items():
            if log.kept:
                spools[str(at)] = log.kept.spool
                yield Result(notes=log.kept.notes)
            elif log.key:
                notes = [Note(str(x), kind) for x, kind in call.argument("notes", dict)[str(at)]]
                self._kept.put(log.key, Kept(self.rows.take(numbers[str(at)]), log.names, notes))
        files = self._files(plan.tables, spools)
        supply = Supply(files, self._count, lambda path: self._source_of(path).is_visible(path))
        own = [each.parameter for each in plan.tables if each.parameter]
        job = RunQuery(query, own, [*logs], json.loads(parameters))
        async with aclosing(self.reader.stream(job, supply)) as results:
            async for result in results:
                yield result

    async def _files(
        self, tables: list[TableName], spools: dict[str, Spool]
    ) -> AsyncGenerator[Sequence[Opened | Note], None]:
        for number, table in enumerate(tables):
            if (name := table.parameter or str(number)) in spools:
                yield [Opened(f"${name}", spools[name].descriptor, table=number)]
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
        scheme, is_url, rest = name.partition("://")
        how = "--mount would allow it"
        if is_url and scheme.lower() in ("http", "https"):
            how = f"--allow-host {rest.partition('/')[0].rpartition('@')[2]}:ro would allow it"
        elif is_url and scheme != "s3":
            how = f"no source has names that start with {scheme}://"
        raise Refusal(name, how, f"the table {name}")

    def _count(self, name: str, size: int) -> None:
        if not name.startswith("$"):
            self._source_of(name).count(name, size)
