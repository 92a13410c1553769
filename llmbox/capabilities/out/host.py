import os
from pathlib import Path

from llmbox.capabilities.protocol import Needs, Scope
from llmbox.capabilities.readers import changes_of, queries_of
from llmbox.config.options import ON_STDOUT
from llmbox.errors import CallError, UsageError
from llmbox.formats.tables import format_for
from llmbox.history.changes import Changed
from llmbox.outcomes import Data
from llmbox.reading.host import LIBRARIES
from llmbox.reading.row_files import RowFile, row_file
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sources.mounts import disk
from llmbox.sources.mounts.mounts import PASS_THROUGH, Mount, Place
from llmbox.sources.mounts.paths import upwards
from llmbox.system.writers import BeingWritten


class Out:
    """It holds the latest rows, and hands them over when the run has succeeded.

    `wanted` is a file, a format for standard output, or None for a Python program.
    """

    folder = Path(__file__).parent
    reaches_out = False  # of the sandbox, for anything to read

    def __init__(self, wanted: str | None, scope: Scope) -> None:
        if scope.gate.mode == "plan":
            raise UsageError("Give either --plan or --out, not both: a plan has no rows.")
        self._scope, self._wanted = scope, wanted or "ndjson"
        self._place = None if wanted in (None, *ON_STDOUT) else _place_of(wanted or "", scope)
        self._latest: tuple[Call, RowFile] | None = None
        self._was_called = False  # by the script at hand
        self._queries = queries_of(scope)
        scope.libraries.extend(LIBRARIES)
        scope.outcome.deliver, scope.outcome.owes_rows = self._deliver, True
        self.methods: dict[str, Method] = {**self._queries.rows.methods, "out.take": self._take}

    @property
    def description(self) -> str:
        return (self.folder / "api.d.ts").read_text("utf-8")

    def forget_use(self) -> None:
        self._was_called = False

    def needs(self) -> Needs:
        obstacle = None if self._was_called else "the last script does not call output(rows)"
        return Needs({"out": self._place.path if self._place else self._wanted}, obstacle=obstacle)

    async def _take(self, call: Call) -> Result:
        name = self._place.path if self._place else f"output.{self._wanted}"
        with disk.node_errors(name):
            made = await row_file(self._queries, call, name, self._place, is_rewrite=False)
        self._latest, self._was_called = (call, made), True
        self._scope.outcome.owes_rows = False
        return Result(bool(self._scope.asked), notes=made.notes)

    async def _deliver(self) -> Data | None:
        assert self._latest
        (call, made), place, gate = self._latest, self._place, self._scope.gate
        if not place:
            return Data(made.data.pieces, made.layout.dates)
        try:
            if await gate.admits(call, "write", place.path, lambda: made.summary):
                await self._write(made, place)
        except CallError as error:
            raise UsageError(f"The rows were not written. {error}") from error
        return None

    async def _write(self, made: RowFile, place: Place) -> None:
        scope, changes = self._scope, changes_of(self._scope)
        with disk.node_errors(place.path):
            try:
                async with changes.turn:
                    warnings = await made.write(changes, place)
            except (Changed, BeingWritten) as error:
                reason = "another process is changing it. Name another file, or try again"
                raise CallError("EBUSY", f"EBUSY: '{place.path}': {reason}") from error
        scope.gate.happened("write", place.path)
        scope.gate.ledger.wrote("write", place.path, len(made.data))
        for warning in warnings:
            scope.complain(warning)


def _place_of(named: str, scope: Scope) -> Place:
    """It is checked now, so that no model is paid for rows that could not be written."""
    path = os.path.abspath(os.path.join(scope.folder, os.path.expanduser(named)))
    real = os.path.realpath(path)
    top = next(each for each in upwards(os.path.dirname(real)) if os.path.exists(each))
    try:
        format_for(named)
        with disk.node_errors(named):
            descriptor = os.open(top, PASS_THROUGH)
            scope.own.closing.callback(os.close, descriptor)
            place = Place(path, real, Mount(top, top, True, False, descriptor))
            disk.require_writable(place)
    except CallError as error:
        reason = str(error).removeprefix(f"{error.code}: ")
        raise UsageError(f"--out cannot write {reason}. For stdout, give csv or ndjson.") from None
    if not os.access(top, os.W_OK) or (os.path.exists(real) and not os.path.isfile(real)):
        raise UsageError(
            f"--out cannot write '{named}': it is no file in a folder that you can write to."
        )
    return place
