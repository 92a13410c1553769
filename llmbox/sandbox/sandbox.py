"""Gives each script a fresh worker, and holds it to the limits."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, cast, get_args

from llmbox.config.options import Limits
from llmbox.notes import Note, NoteKind
from llmbox.sandbox import node
from llmbox.sandbox.calls import Calls, OnRefusal
from llmbox.sandbox.capability import Api, Clock, Progress
from llmbox.sandbox.process import WorkerProcess
from llmbox.sandbox.wire import Frame, ProtocolError
from llmbox.system.clipping import clip
from llmbox.system.processor import BusyTime
from llmbox.system.wording import cut

_RUNTIME = Path(__file__).with_name("runtime")
_POLL_SECONDS = 0.02
_MAX_ERROR, _MAX_NOTE = 1_000_000, 10_000  # characters
_MAX_NOTES = 1000  # that are kept, besides being printed
_LEAST_BACKLOG_MB = 256  # what a script may leave waiting, however low its --max-memory
_QUIET_SECONDS, _REPORT_SECONDS = 0.5, 0.1  # before progress is first reported, and between reports


@dataclass(frozen=True)
class Output:
    """Something that the script printed."""

    text: str
    stream: Literal["stdout", "stderr"] = "stdout"


@dataclass(frozen=True)
class Failure:
    """Why the script did not finish. Nothing follows it."""

    message: str


@dataclass(frozen=True)
class Confinement:
    v8: str
    landlock: bool
    seccomp: bool


class Sandbox:
    """`libraries` are folders of JavaScript modules, besides those of the capabilities.

    `hints` says, for the name of each global that is missing, how to get it.

    What the `afterwords` give is added to each script's output.
    """

    def __init__(
        self,
        capabilities: Sequence[Api],
        libraries: Sequence[Path],
        limits: Limits,
        hints: Mapping[str, str],
        on_refusal: OnRefusal,
        on_note: Callable[[Note], None],
        afterwords: Sequence[Callable[[], Awaitable[str]]],
    ) -> None:
        self._afterwords = afterwords
        self._limits = limits
        self._on_refusal, self._on_note = on_refusal, on_note
        self.notes: list[Note] = []  # of the latest script
        self._methods = {name: m for each in capabilities for name, m in each.methods.items()}
        self._methods |= node.METHODS
        folders = [*(each.folder for each in capabilities), *libraries, _RUNTIME / "node"]
        modules = {k: v for each in (_RUNTIME, *folders) for k, v in _modules_in(each).items()}
        self._setup = {
            "max_memory": limits.max_memory,
            "guests": [name for name in modules if name.endswith("/guest")],
            "hints": dict(hints),
            "modules": modules,
        }
        self._spare: asyncio.Task[WorkerProcess] | None = None
        self._killed: list[WorkerProcess] = []  # dying takes 3 ms, so they are closed later
        self.allowance = 0  # see Result
        # Of the latest script. It ends when it has killed the script, and says why.
        self.watch: asyncio.Task[str] | None = None

    def warm(self) -> None:
        """Start the next script's worker now, so that the script need not wait for it."""
        self._close_killed()
        self._spare = self._spare or asyncio.create_task(WorkerProcess.start(self._setup))

    async def confinement(self) -> Confinement:
        """What a real worker found when it tried its locks."""
        worker = await self._take_worker()
        worker.close()
        return Confinement(**worker.report.header)

    async def run(
        self, script: str, values: Mapping[str, str], is_data: bool, room: int | None = None
    ) -> AsyncGenerator[Output | Progress | Failure, None]:
        """`values` are what the script's placeholders stand for.

        With `is_data`, a program reads the output, so the last value is never abridged.
        `room` is how much of the output will be seen, if not all.
        """
        worker = await self._take_worker()
        clock, self.allowance, self.notes = Clock(self._limits.timeout), 0, []
        calls = Calls(self._methods, worker.send, clock, self._on_refusal)
        self.watch = watch = asyncio.create_task(self._watch(worker, clock, calls))
        next_report = time.monotonic() + _QUIET_SECONDS
        try:
            await worker.send(
                {"is_data": is_data, "values": values, "room": room},
                script.encode(errors="replace"),
            )
            while (frame := await worker.receive()).header.get("type") != "end":
                if frame.header.get("type") == "print":
                    self.allowance = calls.allowance
                    is_error = frame.field("stream", str) == "stderr"
                    yield Output(frame.text, "stderr" if is_error else "stdout")
                elif frame.header.get("type") == "note":
                    yield self._noted(frame)
                elif not watch.done():  # a killed script's last calls are not carried out
                    await calls.handle(frame)
                if calls.progress and time.monotonic() > next_report:
                    next_report = time.monotonic() + _REPORT_SECONDS
                    yield calls.progress
            error = None
            if frame.field("failed", bool):
                error = _with_source_line(clip(frame.text, _MAX_ERROR), script)
        except (EOFError, ConnectionError):
            error = watch.result() if watch.done() else self._crash(worker)
        except ProtocolError as breach:
            error = f"The script was stopped, because {breach}."
        finally:
            watch.cancel()
            worker.kill()
            self._killed.append(worker)
            await calls.aclose()
        for afterword in self._afterwords:
            if text := await afterword():
                yield Output(text, "stderr")
        if error is not None:
            yield Failure(error)

    def _noted(self, frame: Frame) -> Output:
        if (kind := frame.header.get("kind")) not in get_args(NoteKind):
            raise ProtocolError("a note is of no known kind")
        note = Note(cut(frame.text, _MAX_NOTE), cast(NoteKind, kind))
        if len(self.notes) < _MAX_NOTES:
            self.notes.append(note)
            self._on_note(note)
        return Output(note.line, "stderr")

    async def aclose(self) -> None:
        self._close_killed()
        spare, self._spare = self._spare, None
        if spare:
            spare.cancel()
            await asyncio.wait([spare])
            if not (spare.cancelled() or spare.exception()):
                spare.result().close()

    def _close_killed(self) -> None:
        while self._killed:
            self._killed.pop().close()

    async def _take_worker(self) -> WorkerProcess:
        self.warm()
        assert self._spare
        try:
            worker = await asyncio.shield(self._spare)  # if this is cancelled, `aclose` finds it
        except Exception:
            self._spare = None
            raise
        self._spare = None
        return worker

    async def _watch(self, worker: WorkerProcess, clock: Clock, calls: Calls) -> str:
        """Kill the worker when it passes a limit, and say which."""
        timeout, max_memory = self._limits.timeout, self._limits.max_memory
        busy, max_backlog = BusyTime(worker.pid), max(max_memory, _LEAST_BACKLOG_MB)
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if clock.is_stopped:
                clock.charge(busy.take())
            else:
                busy.forget()
            if clock.left < 0:
                worker.kill()
                return f"The script timed out after {timeout:g} s (--timeout)."
            if worker.megabytes_used() > max_memory:
                worker.kill()
                return f"The script ran out of memory: the limit is {max_memory} MB (--max-memory)."
            if calls.backlog > max_backlog << 20:
                worker.kill()
                return (
                    f"The script ran out of memory: over {max_backlog} MB of results were waiting"
                    " for it (--max-memory). Make fewer calls at once, and await them."
                )

    def _crash(self, worker: WorkerProcess) -> str:
        worker.kill()
        return (
            f"The script crashed the engine ({worker.cause_of_death()}). The usual cause is running"
            f" out of memory: the limit is {self._limits.max_memory} MB (--max-memory), and one"
            " array holds about 100 million items at most."
        )


@cache
def _modules_in(folder: Path) -> Mapping[str, str]:
    return {f"{folder.name}/{each.stem}": each.read_text("utf-8") for each in folder.glob("*.js")}


def _with_source_line(error: str, script: str) -> str:
    """Quote the line that the innermost frame names."""
    frames = (line for line in error.split("\n") if line.startswith("    at "))
    number = next(frames, "").rpartition("script.js:")[2].rstrip(")")
    with suppress(ValueError, IndexError):
        source = script.split("\n")[int(number) - 1].strip()
        return f"{error}\nLine {number}: {cut(source, 200)}"
    return error
