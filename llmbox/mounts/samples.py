"""Has the reader sample files until time is up. Each sample keeps what had arrived by then."""

import asyncio
import json
import os
import re
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Any

from llmbox.errors import CallError
from llmbox.formats import file_kinds
from llmbox.formats.content import is_binary
from llmbox.mounts import reading
from llmbox.mounts.mounts import Mounts
from llmbox.reader.client import Reader
from llmbox.redaction.redactor import Redactor
from llmbox.redaction.vault import PLACEHOLDER
from llmbox.system.wording import without_last_word

_AT_ONCE = 3  # so that a slow file does not hold up the rest
_LINES = 4
_BARE_IN_JSON = re.compile(rf'(":\s?)({PLACEHOLDER})(?=\s*[,}}])')


@dataclass(frozen=True)
class Table:
    """A `profiles.Profile`, as it arrives."""

    title: str
    columns: list[tuple[str, str, list[str]]]  # name, summary, oddities
    notes: list[str]
    has_records: bool


@dataclass
class Sample:
    path: str
    is_named: bool
    lines: list[str] = field(default_factory=list)
    sheets: dict[str, bool] = field(default_factory=dict)  # whether each is visible
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_done: bool = False

    @property
    def kind(self) -> file_kinds.Kind:
        return file_kinds.kind_of(os.path.basename(self.path))


class Sampler:
    def __init__(self, mounts: Mounts, reader: Reader, redactor: Redactor) -> None:
        self._mounts, self._reader, self._redactor = mounts, reader, redactor
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def fill(self, samples: Sequence[Sample], seconds: float) -> None:
        """Workbooks' cells come last, as they alone can take all the time that there is."""
        await self._reader.ready()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                async with asyncio.TaskGroup() as group:
                    for sample in samples:
                        group.create_task(self._begin(sample))
                for sample in samples:
                    if sample.sheets:
                        await self._cells(sample)

    async def _begin(self, sample: Sample) -> None:
        async with self._turns:
            try:
                await (self._sheets if sample.kind == "workbook" else self._text)(sample)
            except (CallError, OSError) as error:
                is_ours = getattr(error, "code", None) == "ERR_INTERNAL"
                sample.notes.append("it could not be sampled." if is_ours else str(error))
            sample.is_done = not sample.sheets

    async def _text(self, sample: Sample) -> None:
        supply = reading.one(self._mounts, sample.path)
        start = await self._reader.gather("preview", {"step": "start"}, supply)
        if is_binary(start.body):
            return
        text, is_whole = start.body.decode(errors="replace").lstrip("\0"), start.value["is_whole"]
        self._redactor.take_as_data(text)
        end = (
            len(text) if is_whole else len(without_last_word(self._redactor.mask.whole_part(text)))
        )
        text, _, last = self._redactor.pieces([text[:end], "\n", start.value["last"]])
        if not text.strip():
            return
        sample.lines = re.split(r"\r\n|\r|\n", text.rstrip(), maxsplit=_LINES)[:_LINES]
        sample.notes += [each.text for each in start.notes]
        arguments = {"step": "profile", "name": sample.path, "is_table": sample.kind == "table"}
        ending = {"is_whole": is_whole, "last": last}
        text = _BARE_IN_JSON.sub(r'\1"\2"', text)  # where a number was
        found = await self._reader.answer("preview", arguments | ending, text.encode())
        sample.tables += [self._table(found.body)] if found.body else []

    def _table(self, profile: bytes | bytearray) -> Table:
        """A workbook's cells were not redacted first, so a column of credentials is only named."""
        title, columns, notes, has_records = json.loads(profile)
        hides = self._redactor.hides_column
        columns = [
            (name, "(masked)", []) if hides(name) else (name, *rest) for name, *rest in columns
        ]
        return Table(title, columns, notes, has_records)

    async def _sheets(self, sample: Sample) -> None:
        supply = reading.one(self._mounts, sample.path)
        found = await self._reader.gather("preview", {"step": "sheets"}, supply)
        sample.sheets = json.loads(found.body or "{}")

    async def _cells(self, sample: Sample) -> None:
        supply, held = reading.one(self._mounts, sample.path), bytearray()
        arguments: dict[str, Any] = {"step": "cells"}
        with suppress(CallError, OSError):
            async with aclosing(self._reader.stream("preview", arguments, supply)) as results:
                async for result in results:
                    assert not isinstance(result.body, str)
                    held += result.body
                    if held.endswith(b"\n"):
                        sample.tables.append(self._table(held))
                        held.clear()
        sample.is_done = True
