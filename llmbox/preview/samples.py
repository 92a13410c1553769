"""Has the reader sample files until time is up. Each sample keeps what had arrived by then."""

import asyncio
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from llmbox.errors import CallError
from llmbox.preview.findings import Column, Profile
from llmbox.preview.jobs import (
    ProfileLog,
    ProfileSheet,
    ProfileText,
    SampleText,
    SheetNames,
    TextStart,
)
from llmbox.reader.client import Reader, Supply
from llmbox.redaction.redactor import Redactor
from llmbox.redaction.vault import PLACEHOLDER
from llmbox.sources import file_kinds
from llmbox.sources.content import is_binary
from llmbox.system.wording import without_last_word

_AT_ONCE = 3  # so that a slow file does not hold up the rest
_LINES, _MAX_SHEETS = 4, 6
_CLOCKS = re.compile(r"(?:.{0,200}\d\d:\d\d:\d\d.*\n){2}")
_BARE_IN_JSON = re.compile(rf'(":\s?)({PLACEHOLDER})(?=\s*[,}}])')


@dataclass
class Sample:
    path: str
    is_named: bool
    may_go_on: bool = False  # past what has arrived so far
    lines: list[str] = field(default_factory=list)
    sheets: dict[str, bool] = field(default_factory=dict)  # whether each is visible
    tables: list[Profile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    log_start: TextStart | None = None  # if it may be a log
    as_log: str = ""  # its format, span of time and fields
    is_done: bool = False

    @property
    def kind(self) -> file_kinds.Kind:
        return file_kinds.kind_of(os.path.basename(self.path))


class Sampler:
    def __init__(self, supply: Callable[[str], Supply], reader: Reader, redactor: Redactor) -> None:
        self._supply, self._reader, self._redactor = supply, reader, redactor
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
                    if sample.log_start:
                        await self._log(sample, sample.log_start)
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
        start, notes = await self._reader.ask(SampleText(), self._supply(sample.path))
        if is_binary(start.text.encode()):
            return
        redactor, text = self._redactor, start.text.lstrip("\0")
        redactor.take_as_data(text)
        if not (is_whole := start.is_whole and not sample.may_go_on):
            text = without_last_word(redactor.mask.whole_part(text))
        text, _, last = redactor.pieces([text, "\n", start.last_line])
        if not text.strip():
            return
        sample.lines = re.split(r"\r\n|\r|\n", text.rstrip(), maxsplit=_LINES)[:_LINES]
        sample.notes += [each.text for each in notes]
        text = _BARE_IN_JSON.sub(r'\1"\2"', text)  # a placeholder where a number was
        start = TextStart(text, is_whole, last, start.mtime)
        found, _ = await self._reader.ask(ProfileText(sample.path, start, sample.kind == "table"))
        sample.tables += [self._without_credentials(found)] if found else []
        is_log = sample.kind == "log" or (sample.kind != "table" and _CLOCKS.match(text))
        sample.log_start = start if is_log else None

    async def _log(self, sample: Sample, start: TextStart) -> None:
        with suppress(CallError):
            sample.as_log, _ = await self._reader.ask(ProfileLog(sample.path, start))

    def _without_credentials(self, profile: Profile) -> Profile:
        """A workbook's cells were not redacted first, so a column of credentials is only named."""
        hides = self._redactor.hides_column
        columns = [Column(x.name, "(masked)", []) if hides(x.name) else x for x in profile.columns]
        return profile._replace(columns=columns)

    async def _sheets(self, sample: Sample) -> None:
        sample.sheets, _ = await self._reader.ask(SheetNames(), self._supply(sample.path))

    async def _cells(self, sample: Sample) -> None:
        with suppress(CallError, OSError):
            for sheet in islice(filter(sample.sheets.get, sample.sheets), _MAX_SHEETS):
                found, _ = await self._reader.ask(ProfileSheet(sheet), self._supply(sample.path))
                sample.tables.append(self._without_credentials(found))
        sample.is_done = True
