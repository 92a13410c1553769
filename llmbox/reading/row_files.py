"""Makes a file's bytes of the rows that a script has handed over."""

import json
from contextlib import aclosing, nullcontext
from typing import Any, NamedTuple

from llmbox.formats.jobs import WriteRows
from llmbox.formats.parts import Layout
from llmbox.formats.tables import format_for
from llmbox.history.changes import Changes, state_at
from llmbox.history.journal import State
from llmbox.notes import Note
from llmbox.reader.client import Opened, Supply
from llmbox.reading.queries import Queries
from llmbox.sandbox.capability import Call
from llmbox.sources.mounts import disk, lossy_text
from llmbox.sources.mounts.mounts import Place
from llmbox.sources.spool import Spool


class RowFile(NamedTuple):
    data: Spool
    rows: Spool  # as lines of JSON
    layout: Layout
    notes: list[Note]
    is_lossy: bool  # it is text with U+FFFD in it
    old: State  # of the file that it is to replace

    @property
    def summary(self) -> str:
        """For the person to approve."""
        start = self.rows[:2000].decode(errors="ignore").split("\n")[:5]
        replacing = " It replaces the file that is there." * bool(self.old)
        heading = f"{self.layout.rows:,} rows, as {self.layout.ending}.{replacing} The first:"
        return "\n".join([heading, *start])

    async def write(self, changes: Changes, place: Place) -> list[str]:
        if self.layout.ending == "xlsx":  # it was made from the old one, which must be unchanged
            return await changes.replace(place, self.data, self.old)
        return await changes.write(place, self.data)


async def row_file(
    queries: Queries, call: Call, name: str, place: Place | None, is_rewrite: bool = True
) -> RowFile:
    """The call is from reading/tables.js. Its body is JSON: the columns, and those with dates."""
    rows, form = queries.rows.take(call.argument("spool", int)), format_for(name)
    chosen: dict[str, Any] = {each: call.optional(each, str) for each in ("sheet", "encoding")}
    ending, count = name.rpartition(".")[2].lower(), call.argument("count", int)
    layout = Layout(ending, rows=count, is_rewrite=is_rewrite, **json.loads(call.body), **chosen)
    is_lossy, state = (
        not form.starts and await lossy_text.is_in(rows),
        state_at(place) if place else {},
    )
    if place and is_lossy:
        await lossy_text.refuse_over(place)
    if not form.writer:
        return RowFile(rows, rows, layout, [], is_lossy, state)
    made, notes = Spool("the rows that are being written"), list[Note]()
    with disk.open_file(place) if place and state else nullcontext() as old:
        opened = [Opened(name, each) for each in (rows.descriptor, old and old.fileno()) if each]
        async with aclosing(
            queries.reader.stream(WriteRows(layout), Supply.of(*opened))
        ) as results:
            async for result in results:
                assert not isinstance(result.body, str)
                made.add(result.body)
                notes += result.notes
    return RowFile(made, rows, layout, notes, is_lossy, state)
