"""The view that stands for one table of a query, over all of its files."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from llmbox.duck.database import Connection, identifier, literals
from llmbox.duck.served import PREFIX, File, Served
from llmbox.errors import CallError
from llmbox.formats import tables
from llmbox.formats.cells.wording import advice
from llmbox.notes import Note
from llmbox.reader.job import JobInput
from llmbox.sources.content import Content
from llmbox.sources.file_kinds import kind_of
from llmbox.sql import options
from llmbox.sql.casting import Caster
from llmbox.sql.logs import COLUMNS
from llmbox.sql.queries import LOGS, Query, Table
from llmbox.sql.staging import Staged, StagedFile, Stager, slot_of

WORTH_KEEPING = 1 << 20  # bytes. A smaller file is staged again for each query
_MOST_KEPT, _MOST_ANSWERS = 32, 200
_MOST_UNUSED = 200  # columns, which are there only for DuckDB to suggest

# These last as long as the reader does. The least recently used come first.
_kept: dict[object, Staged] = {}  # by a file's identity and options
_answers: dict[str, list[tuple[Any, ...]]] = {}  # about staged files, which never change
_keeping = threading.Lock()


class Workshop(NamedTuple):
    """What the views of one query share."""

    query: Query
    connection: Connection
    served: Served
    given: JobInput
    stager_for: Callable[[Mapping[str, str] | None], Stager]


class View:
    def __init__(self, table: Table, workshop: Workshop, keeps_strings: bool = False) -> None:
        self._table, self._keeps_strings = table, keeps_strings
        self._query, self._connection, self._served, self._given, self._stager_for = workshop
        self._reading = options.reading(self._connection, table)
        self._staged: list[Staged] = []
        self._small: Stager | None = None  # of the latest few files, if they are small
        self._direct: list[str] = []  # for DuckDB's own readers

    @property
    def names(self) -> set[str]:
        """Of its staged files' columns, in lower case."""
        return {x.lower() for file in self._files for x in file.names.values()}

    @property
    def _files(self) -> list[StagedFile]:
        return [file for each in self._staged for file in each.files]

    def add(self, content: Content) -> Iterator[None]:
        """Yields now and then, so that progress can be shown."""
        content.is_quiet = self._table.is_handed_over or self._keeps_strings
        kind = self._reading and tables.format_of(content, self._reading.options).name
        if not self._reading or kind == "Parquet":
            self._given.keep_open()
            self._direct.append(self._served.add(File(content)))
            return
        is_lasting = content.identity and kind != "SQLite" and not self._table.parameter
        is_large = content.is_packed or content.size is None or content.size >= WORTH_KEEPING
        if is_lasting and is_large:
            self.finish()
            yield from self._add_large(content)
            return
        if not self._small:
            self._small = self._stager_for(self._wanted)
            self._staged.append(self._small.staged)
        yield from self._small.add(content, self._reading.options)

    def finish(self) -> None:
        if self._small:
            self._small.finish()
        self._small = None

    def create(self, if_empty: Collection[str] = ()) -> None:
        """`if_empty` are the columns to give it, if it has no rows to show any."""
        has_staged = any(file.names for file in self._files)
        selects = [self._of_staged()] if has_staged else []
        selects += [self._of_direct()] if self._direct else []
        if not selects and (
            self._table.is_handed_over or any(x.is_empty_list for x in self._files)
        ):
            is_log = self._table.function == LOGS
            if_empty = [*dict.fromkeys([*COLUMNS, *if_empty])] if is_log else if_empty
            columns = ", ".join(f"null as {identifier(each)}" for each in if_empty or ["value"])
            selects = [f"select {columns} where false"]
        if not selects:
            raise CallError(
                "ENODATA", f"ENODATA: '{self._table.sources[0]}' has no rows, and no header"
            )
        union = " union all by name ".join(f"({each})" for each in selects)
        self._connection.execute(f"create view {identifier(self._table.view)} as {union}")

    @property
    def _wanted(self) -> Mapping[str, str] | None:
        is_all = self._query.uses.is_all or (self._reading and self._reading.counts_from_zero)
        return None if is_all else self._query.uses.names

    def _add_large(self, content: Content) -> Iterator[None]:
        """An earlier query may have staged it. If that lacks a column, it is staged with both's."""
        assert self._reading
        key = (content.identity, content.name, content.inner, self._reading.options)
        staged, wanted = _kept.get(key), self._wanted
        if staged and _has(staged, wanted):
            self._given.report.read_up_to(content.name, content.size or 0)
            for note in staged.notes:
                self._given.report.add(note)
        else:
            if staged and wanted is not None:
                wanted = {**(staged.wanted or {}), **wanted}
            stager = self._stager_for(wanted)
            with self._given.report.copied_to((staged := stager.staged).notes):
                yield from stager.add(content, self._reading.options)
                stager.finish()
        self._staged.append(staged)
        _remember(_kept, key, staged, _MOST_KEPT)

    def _of_staged(self) -> str:
        assert self._reading
        files = self._files
        names: dict[str, str] = {}
        for file in files:
            for own, name in file.names.items():
                names.setdefault(slot_of(name), name)
                if own != name:
                    fault = f"SQL cannot tell the column {own!r} from another by its name"
                    self._say(Note(f"{fault}: it is {name!r}.", topic="renamed columns"))
        staged = {slot for each in self._staged for slot in each.slots}
        table = "(select '' as file limit 0)"
        if paths := literals(path for each in self._staged for path in each.paths):
            table = f"read_parquet([{paths}], union_by_name = true, hive_partitioning = false)"
        names |= self._rare_keys(table, staged - names.keys())
        slots = [slot for slot in names if slot in staged]
        caster = Caster(
            table,
            files,
            slots,
            self._ask,
            self._reading.options,
            self._query.uses.texts,
            self._keeps_strings,
        )
        wanted, columns, unused = self._wanted, [], 0
        for at, (slot, name) in enumerate(names.items()):
            if wanted is None or name.lower() in wanted:
                cell = self._cast(name, caster) if slot in staged else "null"
                if name == "level" and self._table.function == LOGS:
                    cell = f"({cell})::varchar collate nocase"  # a log's own ERROR is "error" here
                elif name == "level" and cell == slot and kind_of(self._table.sources[0]) == "log":
                    cell += " collate nocase"
            elif (unused := unused + 1) <= _MOST_UNUSED:
                cell = "('not staged' || file)::int"  # if it is used after all, that fails
            else:
                continue
            if self._reading.counts_from_zero:
                name = f"column{at:0{len(str(len(names) - 1))}}"
            columns.append(f"{cell} as {identifier(name)}")
        columns += ["file as filename"] if self._reading.filename else []
        return f"select {', '.join(columns)} from {table}"

    def _rare_keys(self, table: str, slots: set[str]) -> dict[str, str]:
        """Those of the query's names that were looked for in unchecked JSON, and found."""
        tried = {
            slot_of(name): name
            for name in self._query.uses.names.values()
            if slot_of(name) in slots
        }
        if not tried:
            return {}
        [counts] = self._ask(f"select {', '.join(f'count({each})' for each in tried)} from {table}")
        return {slot: tried[slot] for slot, count in zip(tried, counts, strict=True) if count}

    def _cast(self, name: str, caster: Caster) -> str:
        assert self._reading
        if self._reading.all_varchar:
            return slot_of(name)
        sql, verdict, note = caster.cast(name)
        if verdict.is_label and name.lower() not in self._query.uses.ranked:
            return slot_of(name)
        if verdict.flaw:
            uses = self._query.uses.names if verdict.is_ambiguous else self._query.uses.ranked
            if name.lower() in uses:
                raise CallError(
                    "ERR_SQL", f"{self._table.sources[0]}: {advice(name, verdict, in_sql=True)}"
                )
            note = Note(advice(name, verdict, in_sql=True), topic="columns that are text")
        if note:
            self._say(note)
        return sql

    def _ask(self, question: str) -> list[tuple[Any, ...]]:
        if (answer := _answers.get(question)) is None:
            answer = self._connection.execute(question).fetchall()
        if not self._is_fleeting:
            _remember(_answers, question, answer, _MOST_ANSWERS)
        return answer

    @property
    def _is_fleeting(self) -> bool:
        return not all(any(each is kept for kept in [*_kept.values()]) for each in self._staged)

    def _of_direct(self) -> str:
        given, function = self._table.options, self._table.function
        if self._reading:
            given = {"union_by_name": "true", "filename": str(self._reading.filename)}
            function = "read_parquet"
        elif "parquet" not in function:
            given = given | {"compression": "'uncompressed'"}  # we have unpacked it
            dropping = ", and drops rows that it cannot read" * ("ignore_errors" in given)
            message = (
                f"with those options DuckDB reads it by its own rules, not fs.rows's{dropping}."
            )
            self._say(Note(message, topic="tables read by DuckDB's rules"))
        arguments = "".join(f", {identifier(key)} = {value}" for key, value in given.items())
        has_name = given.get("filename", "").lower() == "true"
        named = f" replace (filename[{len(PREFIX) + 1}:] as filename)" * has_name
        return f"select *{named} from {function}([{literals(self._direct)}]{arguments})"

    def _say(self, note: Note) -> None:
        if not self._keeps_strings:
            self._given.report.add(note._replace(text=f"{self._table.sources[0]}: {note.text}"))


def _has(staged: Staged, wanted: Mapping[str, str] | None) -> bool:
    """A name that is not one of a typed table's columns need not have been asked for."""
    if staged.wanted is None or wanted is None:
        return staged.wanted is None
    [file], lacking = staged.files, wanted.keys() - staged.wanted.keys()
    return not lacking or (
        file.delimiter is not None and lacking.isdisjoint(map(str.lower, file.names.values()))
    )


def _remember(known: dict[Any, Any], key: object, value: object, most: int) -> None:
    with _keeping:
        known.pop(key, None)
        known[key] = value
        if len(known) > most:
            del known[next(iter(known))]
