"""Copies the wanted columns of some files, as text, into Parquet files."""

import json
import os
import re
import uuid
import weakref
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from itertools import zip_longest
from typing import Any, NamedTuple

import duckdb

from llmbox.duck.database import Connection, identifier, literal, literals
from llmbox.duck.served import Bytes, Served
from llmbox.errors import CallError
from llmbox.formats import tables
from llmbox.formats.cells.columns import Column, StoredNumbers
from llmbox.formats.parquet import pages
from llmbox.formats.parquet.pages import Pages
from llmbox.formats.parts import (
    Cells,
    JsonLines,
    Names,
    Run,
    TableOptions,
    Values,
    compact,
)
from llmbox.notes import Note
from llmbox.sources.content import Content

MAX_COLUMNS = 5000
_GLANCE_SIZE = 1 << 17  # of a file's first rows, by which it is seen whether other columns matter
_SAMPLED_LINES = 20  # of each block of unchecked JSON, for its keys
_SURROGATE = re.compile("[\ud800-\udfff]")


@lru_cache(maxsize=4 * MAX_COLUMNS)
def slot_of(name: str) -> str:
    """A column's name in the Parquet files, which is the same in any letter case."""
    return f"c{blake2b(name.lower().encode(errors='replace'), digest_size=8).hexdigest()}"


@dataclass
class StagedFile:
    name: str
    delimiter: str | None = None  # None unless its cells are text that someone typed
    names: dict[str, str] = field(default_factory=dict)  # as SQL has each, by the file's own
    kinds: defaultdict[str, set[type]] = field(default_factory=lambda: defaultdict(set))  # by slot
    stored: defaultdict[str, StoredNumbers] = field(  # by slot
        default_factory=lambda: defaultdict(StoredNumbers)
    )
    is_empty_list: bool = False  # in JSON, which then cannot say what its columns are
    _taken: set[str] = field(default_factory=set)

    def learn(self, names: Sequence[str]) -> None:
        """SQL cannot tell `Id` from `id`, so the second becomes `id_2`."""
        for name in (each for each in names if each not in self.names):
            free, count = name or "column", 1
            while free.lower() in self._taken:
                free = f"{name or 'column'}_{(count := count + 1)}"
            self.names[name] = _SURROGATE.sub("\ufffd", free)
            self._taken.add(free.lower())
        if len(self.names) > MAX_COLUMNS:
            raise CallError(
                "E2BIG", f"E2BIG: a table in SQL can have {MAX_COLUMNS:,} columns. Use fs.rows"
            )


class Staged:
    """Its Parquet files last as long as it does."""

    def __init__(self, wanted: Mapping[str, str] | None) -> None:
        # The query's spelling of each name, by that in lower case. None is all.
        self.wanted = wanted
        self.files: list[StagedFile] = []
        self.paths: list[str] = []
        self.slots: set[str] = set()
        self.notes: list[Note] = []
        weakref.finalize(self, _remove, self.paths)


_Body = Pages | bytes | JsonLines  # bytes are a JSON array of arrays


class _Batch(NamedTuple):
    form: type[_Body]
    keys: list[str]  # the files' own names for the columns
    slots: list[str]
    bodies: list[tuple[StagedFile, Any]]


class Stager:
    """Each batch is written on a thread, while the next is being read."""

    def __init__(
        self,
        staged: Staged,
        connection: Connection,
        served: Served,
        pool: ThreadPoolExecutor,
        folder: str,
        batch_size: int,
    ) -> None:
        self.staged, self._connection, self._served = staged, connection, served
        self._pool, self._folder, self._batch_size = pool, folder, batch_size
        self._batch, self._size = _Batch(Pages, [], [], []), 0
        self._going: deque[tuple[_Batch, Future[str]]] = deque()

    def add(self, content: Content, options: TableOptions) -> Iterator[None]:
        """Yields now and then, so that progress can be shown."""
        self.staged.files.append(file := StagedFile(content.name))
        names: list[str] = []
        grid = _Grid(self, file)
        for piece in tables.rows(content, options._replace(wanted=grid.places)):
            if isinstance(piece, Names):
                grid.release()
                file.delimiter = piece.delimiter
                file.learn(names := piece.names)
                grid.names = names
            elif isinstance(piece, Cells | Run):
                grid.add(piece)
            elif isinstance(piece, JsonLines):
                self._add_lines(file, piece)
            elif isinstance(piece, Values):
                rows = json.loads(piece.json)
                self._add_records(file, [dict(zip(names, row, strict=True)) for row in rows])
            else:
                if self._batch.form is JsonLines:
                    self.finish()
                self._add_records(file, json.loads(piece.json))
            yield
        grid.release()
        if not file.names:
            start = content.again().sample(100, options.encoding).lstrip()
            file.is_empty_list = start.startswith(("[", "{"))

    def finish(self) -> None:
        self._flush()
        while self._going:
            self._collect()

    def wanted_of(self, file: StagedFile, names: Sequence[str]) -> list[str]:
        wanted = self.staged.wanted
        return [x for x in names if wanted is None or file.names[x].lower() in wanted]

    def hold(self, file: StagedFile, keys: list[str], body: _Body) -> None:
        form, slots = type(body), [slot_of(file.names.get(each, each)) for each in keys]
        if self._batch[:3] != (form, keys, slots) or self._size > self._batch_size:
            self._flush()
            self._batch = _Batch(form, keys, slots, [])
        self._batch.bodies.append((file, body))
        self._size += (body.size if isinstance(body, Pages) else len(_json_of(body))) + 1000

    def _add_records(self, file: StagedFile, records: list[Any]) -> None:
        if records:
            self.hold(file, *self._as_values(file, records))

    def _as_values(self, file: StagedFile, records: list[Any]) -> tuple[list[str], bytes]:
        records = [x if isinstance(x, dict) else {} if x is None else {"value": x} for x in records]
        keys = self._learn(file, records)
        text = compact([[*map(record.get, keys)] for record in records])
        return keys, _SURROGATE.sub("\ufffd", text).encode()

    def _learn(self, file: StagedFile, records: list[dict[str, Any]]) -> list[str]:
        """Their keys and the kinds of their values. Gives the wanted keys."""
        file.learn([*{key: None for keys in dict.fromkeys(map(tuple, records)) for key in keys}])
        for key in (keys := self.wanted_of(file, [*file.names])):
            kinds = {type(record.get(key)) for record in records}
            file.kinds[slot_of(file.names[key])] |= kinds - {type(None)}
        return keys

    def _add_lines(self, file: StagedFile, piece: JsonLines) -> None:
        """A name in the query may be that of a key that is too rare to have been seen."""
        import msgspec

        wanted = self.staged.wanted
        try:
            lines = piece.lines
            if wanted is not None:
                lines = b"\n".join(lines[: _GLANCE_SIZE // 8].split(b"\n")[:-1][:_SAMPLED_LINES])
            keys = self._learn(file, msgspec.json.Decoder(dict[str, Any]).decode_lines(lines))
        except (msgspec.MsgspecError, RecursionError):
            keys = None
        if keys is None or len({*map(str.lower, keys)}) < len(keys):
            self.finish()
            for records in piece.carefully():
                self._add_records(file, json.loads(records.json))
            return
        known = {each.lower() for each in file.names.values()} | {*map(str.lower, keys)}
        unseen = [name for lower, name in (wanted or {}).items() if lower not in known]
        self.hold(file, keys + unseen, piece)

    def _flush(self) -> None:
        if self._batch.bodies:
            self._going.append((self._batch, self._pool.submit(self._copy, self._batch)))
        self._batch, self._size = self._batch._replace(bodies=[]), 0
        while len(self._going) > 2:
            self._collect()

    def _collect(self) -> None:
        batch, copying = self._going.popleft()
        self.staged.slots.update(batch.slots)
        try:
            self.staged.paths.append(copying.result())
        except duckdb.InvalidInputException:
            if batch.form is not JsonLines:
                raise
            for file, piece in batch.bodies:
                self._copy_or_mend(batch._replace(bodies=[(file, piece)]), file, piece)

    def _copy_or_mend(self, batch: _Batch, file: StagedFile, piece: JsonLines) -> None:
        with suppress(duckdb.InvalidInputException):
            return self.staged.paths.append(self._copy(batch))
        for records in piece.carefully():
            keys, body = self._as_values(file, json.loads(records.json))
            self.staged.slots.update(slots := [slot_of(file.names[each]) for each in keys])
            self.staged.paths.append(self._copy(_Batch(bytes, keys, slots, [(file, body)])))
        return None

    def _copy(self, batch: _Batch) -> str:
        """Gives the path of the Parquet file. Its column `file` has the name of each row's file."""
        path = f"{self._folder}/{uuid.uuid4().hex}.parquet"
        try:
            if batch.form is Pages:
                pages.write(path, ["file", *batch.slots], [(x.name, y) for x, y in batch.bodies])
            else:
                self._copy_json(batch, path)
        except BaseException:
            _remove([path])
            raise
        return path

    def _copy_json(self, batch: _Batch, path: str) -> None:
        token = uuid.uuid4().hex
        bodies = [
            Bytes(f"{token}{at:08}{file.name}", _json_of(body))
            for at, (file, body) in enumerate(batch.bodies)
        ]
        addresses = [*map(self._served.add, bodies)]
        name = literal(first := batch.bodies[0][0].name)
        if any(file.name != first for file, _ in batch.bodies):
            name = f"_llmbox_file[{len(addresses[0]) - len(first) + 1}:]"
        cells, reader = _scan(batch, addresses, max(each.size for each in bodies))
        named = zip([name, *cells], ["file", *batch.slots], strict=True)
        columns = ", ".join(f"{cell} as {slot}" for cell, slot in named)
        try:
            with self._connection.cursor() as cursor:
                cursor.execute(
                    f"copy (select {columns} from {reader}) to {literal(path)}"
                    " (format parquet, compression uncompressed, use_tmp_file false,"
                    " dictionary_size_limit 1000, write_bloom_filter false)"
                )
        finally:
            for address in addresses:
                del self._served.files[address]


class _Grid:
    """Stages typed text. The first rows are held, until it is known which columns are wanted."""

    def __init__(self, stager: Stager, file: StagedFile) -> None:
        self._stager, self._file = stager, file
        self.names: list[str] = []
        self._held: list[list[str]] = []
        self._size = 0
        self._witnesses: set[str] | None = None
        self._run_names: list[str] = []

    def places(self, names: list[str]) -> list[int]:
        self._file.learn(names)
        chosen = {*self._stager.wanted_of(self._file, names), *self._chosen_witnesses()}
        self._run_names = [each for each in names if each in chosen]
        return [at for at, each in enumerate(names) if each in chosen]

    def add(self, piece: Cells | Run) -> None:
        if isinstance(piece, Run):
            self.release()
            self._stager.hold(self._file, self._run_names, Pages.cut(piece))
            return
        self._held += piece.rows
        self._size += len(piece.rows) * len(self.names)
        if self._size > _GLANCE_SIZE // 8:
            self.release()

    def release(self) -> None:
        if self._held:
            chosen = {*self._stager.wanted_of(self._file, self.names), *self._chosen_witnesses()}
            places = [at for at, each in enumerate(self.names) if each in chosen]
            names = [self.names[at] for at in places]
            for at in () if self._file.delimiter else places:
                cells = (row[at] for row in self._held if at < len(row))
                self._file.stored[slot_of(self._file.names[self.names[at]])].add(cells)
            self._stager.hold(self._file, names, Pages.of(self._held, places))
            self._held, self._size = [], 0

    def _chosen_witnesses(self) -> set[str]:
        """If a wanted column is ambiguous so far, those that may show how the file is written."""
        if self._witnesses is None:
            cells = dict(zip(self.names, zip_longest(*self._held, fillvalue=""), strict=False))

            def glance(name: str) -> Column:
                (column := Column(name)).add_all([each.encode() for each in cells[name]])
                return column

            is_needed = any(
                glance(x).is_in_doubt for x in self._stager.wanted_of(self._file, [*cells])
            )
            self._witnesses = {x for x in cells if is_needed and glance(x).may_be_witness}
        return self._witnesses


def _json_of(body: bytes | JsonLines) -> bytes:
    return body.lines if isinstance(body, JsonLines) else body


def _scan(batch: _Batch, addresses: list[str], largest: int) -> tuple[list[str], str]:
    """SQL for each column, and for the table that they are of."""
    files = f"[{literals(addresses)}], filename = '_llmbox_file', hive_partitioning = false"
    if batch.form is bytes:
        cells = [f"j[{at}]" for at in range(1, len(batch.slots) + 1)]
        form = "format = 'array', records = false, columns = {j: 'varchar[]'}"
    else:
        cells = [*map(identifier, batch.keys)]
        columns = ", ".join(f"{literal(each)}: 'varchar'" for each in batch.keys or ["_llmbox"])
        form = f"format = 'newline_delimited', records = true, columns = {{{columns}}}"
    sizes = f"compression = 'uncompressed', maximum_object_size = {largest + 16}"
    return cells, f"read_json({files}, {sizes}, {form})"


def _remove(paths: list[str]) -> None:
    for path in paths:
        with suppress(OSError):
            os.unlink(path)
