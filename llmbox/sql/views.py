"""The view that stands for one table of a query, over all of its files."""

from collections.abc import Callable
from itertools import groupby

from llmbox.duck.database import Connection, identifier, literal
from llmbox.duck.served import PREFIX, File, Served
from llmbox.errors import CallError
from llmbox.formats import tables
from llmbox.reader.report import ReadReport
from llmbox.sources.content import Content
from llmbox.sources.stored import stored
from llmbox.sql import columns, options
from llmbox.sql.column_types import Column, Kind
from llmbox.sql.plain import Plain
from llmbox.sql.queries import Table
from llmbox.sql.staging import Slot, Staging

_MAX_PLAIN = 64


class View:
    def __init__(
        self,
        table: Table,
        staging: Staging,
        connection: Connection,
        served: Served,
        report: ReadReport,
    ) -> None:
        self._table, self._staging, self._connection = table, staging, connection
        self._served, self._report = served, report
        self._reading = options.reading(connection, table)
        self._names: list[str] = []  # of the files that are staged or plain, by number
        self.plain: dict[int, Plain] = {}  # only their first rows are staged
        self._direct: list[str] = []  # for DuckDB's own readers
        self.has_blank_column = False  # so far, and so of no known type
        self._warned: set[str] = set()

    def add(self, content: Content, keep_open: Callable[[], None]) -> None:
        if not self._reading or tables.format_of(content, self._reading.options).name == "Parquet":
            keep_open()
            self._direct.append(self._served.add(File(content)))
            return
        number, wanted = len(self._names), self._reading.options
        self._names.append(content.name)
        if len(self.plain) < _MAX_PLAIN and (plain := Plain.of(content, wanted)):
            keep_open()
            self.plain[number] = plain
            self._staging.add(number, plain.sample)
        else:
            self._staging.add(number, tables.rows(content, wanted._replace(bigint=True)))

    def read_in_full(self) -> None:
        """The files that were taken for plain."""
        self._staging.flush()
        for number, plain in self.plain.items():
            assert self._reading and plain.file.descriptor is not None
            self._connection.execute(f"delete from {self._staging.name} where file = {number}")
            content = stored(plain.file.name, plain.file.descriptor, self._report)
            self._staging.add(number, tables.rows(content, self._reading.options))

    def create(self, trusts_plain: bool) -> None:
        self._staging.flush()
        selects = self._of_text(trusts_plain) if self._staging.slots else []
        if not (selects := selects + ([self._of_direct()] if self._direct else [])):
            message = f"ENODATA: '{self._table.sources[0]}' has no rows, and no header"
            raise CallError("ENODATA", message)
        union = " union all by name ".join(f"({each})" for each in selects)
        self._connection.execute(
            f"create or replace view {identifier(self._table.view)} as {union}"
        )

    def _of_text(self, trusts_plain: bool) -> list[str]:
        """In the order of the files."""
        assert self._reading
        slots, staged = [*self._staging.slots.values()], self._staging.name
        names = columns.distinct_names([*self._staging.slots], self._warn)
        if self._reading.counts_from_zero:
            names = [f"column{at:0{len(str(len(names) - 1))}}" for at, _ in enumerate(names)]
        types = self._types(names)
        self.has_blank_column = not all(each.kinds for each in types)
        typed = [*zip(map(identifier, names), slots, types, strict=True)]
        casts = [f"{self._cast(slot, column)} as {name}" for name, slot, column in typed]
        selects = []
        plain = self.plain if trusts_plain else {}
        for key, group in groupby(range(len(self._names)), lambda n: n if n in self.plain else -1):
            numbers = [*group]
            if key in plain:
                own = [self._staging.slots[each].cell for each in plain[key].names]
                cells = [
                    f"{c.checked_cast(s.cell)} as {name}" for name, s, c in typed if s.cell in own
                ]
                rows = plain[key].scan(self._served.add(plain[key].file), own)
            else:
                cells, rows = casts, f"{staged} where file between {numbers[0]} and {numbers[-1]}"
            if self._reading.filename:
                listed = ", ".join(literal(self._names[each]) for each in numbers)
                at = 1 if key in plain else f"file - {numbers[0]} + 1"
                cells = [*cells, f"[{listed}][{at}] as filename"]
            selects.append(f"select {', '.join(cells)} from {rows}")
        return selects

    def _cast(self, slot: Slot, column: Column) -> str:
        if columns.is_nested(slot):
            return columns.nested_cast(self._connection, self._staging.name, slot)
        return column.cast(slot.cell)

    def _types(self, names: list[str]) -> list[Column]:
        slots, staged = [*self._staging.slots.values()], self._staging.name
        if self._reading and self._reading.all_varchar:
            return [Column(Kind.TEXT)] * len(slots)
        types = columns.infer(self._connection, staged, slots)
        for name, slot, column in zip(names, slots, types, strict=True):
            may_be_mixed = slot.structure == "JSON" or (slot.is_text and len(self._names) > 1)
            if may_be_mixed and column.type == "varchar":
                columns.explain_text(self._connection, staged, name, slot, self._warn)
        return types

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
            self._warn("tables read by DuckDB's rules", message)
        arguments = "".join(f", {identifier(key)} = {value}" for key, value in given.items())
        has_name = given.get("filename", "").lower() == "true"
        named = f" replace (filename[{len(PREFIX) + 1}:] as filename)" * has_name
        return (
            f"select *{named} from {function}([{', '.join(map(literal, self._direct))}]{arguments})"
        )

    def _warn(self, kind: str, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._report.warn(kind, f"{self._table.sources[0]}: {message}")
