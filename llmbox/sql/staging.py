"""Holds the rows that `formats.tables` gives, as text, in a table that can spill to disk."""

import csv
import json
from collections.abc import Iterable
from dataclasses import dataclass
from io import StringIO
from typing import Any

from llmbox.duck.database import Connection, literal
from llmbox.duck.served import Bytes, Served
from llmbox.errors import CallError
from llmbox.formats.parts import SEPARATOR
from llmbox.reader.job import Part

MAX_COLUMNS = 5000
_BATCH_SIZE = 3 << 20  # each statement costs milliseconds, so many small parts go in one
_QUOTE = "\x1e"
_AS_RECORD = "if(json_type(j) = 'OBJECT', j, json_object('value', j))"


@dataclass
class Slot:
    """A column's place. Ours are numbered, since SQL takes `Id` and `id` for one name."""

    cell: str
    is_text: bool = False  # in some file, as in a CSV, so any type may be read into it
    structure: Any = "NULL"  # of its JSON values


class Staging:
    """The column `file` has each row's file, by number."""

    def __init__(self, connection: Connection, served: Served, name: str) -> None:
        self._execute, self._served, self.name = connection.execute, served, name
        self.slots: dict[str, Slot] = {}
        self._shape: tuple[str, list[str]] = "", []  # of the batch: its kind, and its columns
        self._batch: list[bytes] = []
        self._files: list[int] = []
        self._size = 0
        self._execute(f"create temp table {name} (file integer)")

    def add(self, file: int, parts: Iterable[Part]) -> None:
        names: list[str] = []
        for body, kind, width, _ in parts:
            if kind == "names":
                self._reserve(names := json.loads(body))
            elif kind == "lists":
                self._hold(file, "text", names, _lines(file, json.loads(body), len(names)))
            elif kind == "run":
                self._hold(file, "text", names[:width], _lines_of_run(file, body, width))
            else:
                self._hold(file, "json", names if kind == "values" else [], body)

    def flush(self) -> None:
        if self._batch:
            kind, names = self._shape
            self._insert_text(names) if kind == "text" else self._insert_json(names)
        self._batch, self._files, self._size = [], [], 0

    def _hold(self, file: int, kind: str, names: list[str], data: bytes) -> None:
        if self._shape != (kind, names) or self._size > _BATCH_SIZE:
            self.flush()
        self._shape, self._size = (kind, names), self._size + len(data)
        self._batch.append(data)
        self._files.append(file)

    def _reserve(self, names: list[str]) -> list[Slot]:
        if len(self.slots.keys() | names) > MAX_COLUMNS:
            message = f"E2BIG: a table in SQL can have {MAX_COLUMNS:,} columns. Use fs.rows"
            raise CallError("E2BIG", message)
        for name in names:
            if name not in self.slots:
                self.slots[name] = slot = Slot(f"c{len(self.slots)}")
                self._execute(f"alter table {self.name} add {slot.cell} varchar")
        return [self.slots[name] for name in names]

    def _insert_text(self, names: list[str]) -> None:
        slots = self._reserve(names)
        for slot in slots:
            slot.is_text = True
        header = _lines(0, [[]], len(slots))  # DuckDB learns the line end from the first it meets
        file = Bytes("", b"".join([header, *self._batch]))
        address, size = self._served.add(file), file.size + 8
        columns = ", ".join(f"{each.cell}: 'varchar'" for each in slots)
        self._execute(
            f"insert into {self.name} by name from read_csv('{address}', auto_detect = false,"
            f" columns = {{file: 'integer', {columns}}}, header = true, delim = chr(31),"
            f" quote = '{_QUOTE}', escape = '{_QUOTE}', compression = 'none', parallel = false,"
            f" max_line_size = {size}, buffer_size = {size + 1})"
        )
        del self._served.files[address]

    def _insert_json(self, names: list[str]) -> None:
        """With `names`, each record is a list of values."""
        pairs = ", ".join(f"{literal(name)}, j -> {at}" for at, name in enumerate(names))
        values = "select file, coalesce(unnest(json_extract(part, '$[*]')), 'null'::json) j"
        self._execute(
            f"create or replace temp table _llmbox_batch as"
            f" select file, {f'json_object({pairs})' if names else _AS_RECORD} j"
            f" from ({values} from (select unnest(?) file, unnest(?) part))",
            [self._files, [each.decode() for each in self._batch]],
        )
        [(found,)] = self._execute("select json_group_structure(j) from _llmbox_batch").fetchall()
        structure = json.loads(found or "{}")
        structure = structure if isinstance(structure, dict) else {}
        cells, paths = ["file"], ["''"]
        for slot, (key, inner) in zip(self._reserve([*structure]), structure.items(), strict=True):
            slot.structure = _merged(slot.structure, inner)
            paths.append(literal("/" + key.replace("~", "~0").replace("/", "~1")))
            cells.append(f"l[{len(paths) - 1}] as {slot.cell}")
        extracted = f"json_extract_string(j, [{', '.join(paths[1:] or paths)}]) l"
        rows = f"select {', '.join(cells)} from (select file, {extracted} from _llmbox_batch)"
        self._execute(f"insert into {self.name} by name {rows}")


def _lines(file: int, rows: Iterable[list[str]], width: int) -> bytes:
    text, padding = StringIO(), [""] * width
    writer = csv.writer(text, delimiter=SEPARATOR.decode(), quotechar=_QUOTE)
    writer.writerows([file, *row[:width], *padding[len(row) :]] for row in rows)
    return text.getvalue().encode()


def _lines_of_run(file: int, cells: bytes, width: int) -> bytes:
    rows = zip(*[iter(cells.split(SEPARATOR))] * width, strict=False)
    if any(each in cells for each in (b"\n", b"\r", _QUOTE.encode())):
        return _lines(file, ([each.decode() for each in row] for row in rows), width)
    start = b"%d%b" % (file, SEPARATOR)
    return start + (b"\r\n" + start).join(map(SEPARATOR.join, rows)) + b"\r\n"


def _merged(old: Any, new: Any) -> Any:
    """As json_group_structure would have it, for two batches together."""
    if "NULL" in (old, new) or old == new:
        return new if old == "NULL" else old
    if isinstance(old, list) and isinstance(new, list):
        return [_merged(old[0], new[0])]
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key, "NULL"), inner) for key, inner in new.items()}
    if all(each in ("UBIGINT", "BIGINT", "HUGEINT", "DOUBLE") for each in (old, new)):
        return "DOUBLE" if "DOUBLE" in (old, new) else "HUGEINT"
    return "JSON"
