"""The parent's end of the reader. Whatever it sends may come from a file that broke a parser."""

import asyncio
import itertools
import json
import socket
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from typing import Any, NamedTuple

from llmbox.errors import CallError
from llmbox.notes import Note
from llmbox.reader.starting import READER, start
from llmbox.sandbox.capability import Progress, Result
from llmbox.sandbox.process import ChildProcess
from llmbox.sandbox.spawn import Spawned
from llmbox.sandbox.wire import Frame, ProtocolError

MIN_MEMORY_MB = 256  # a small --max-memory is meant for the script
_PIECE_SIZE = 1 << 19
_READ_AHEAD, _FEW_JOBS = 4, 8
_POLL_SECONDS, _STOP_SECONDS = 0.02, 0.25


class Files(NamedTuple):
    """An entry for each file, as `order.Order` reads them, and the descriptors that they name."""

    entries: Sequence[dict[str, Any]]
    descriptors: Sequence[int]


class Answer(NamedTuple):
    value: Any
    body: bytes
    notes: list[Note]


Supply = AsyncGenerator[Files | bytes, None]


class Origin(NamedTuple):
    """Where a job's input comes from."""

    supply: Supply
    on_read: Callable[[str, int], None] | None = None  # for the receipt
    is_visible: Callable[[str], bool] = bool  # of a member of an archive


class Reader:
    """One process, which lasts from script to script unless it has to be killed."""

    def __init__(self, max_memory: int) -> None:
        self.max_memory = max_memory
        self._starting: asyncio.Task[ReaderProcess] | None = None

    def warm(self) -> None:
        if not self._starting:
            setup = {"max_memory": max(self.max_memory, MIN_MEMORY_MB)}
            self._starting = asyncio.create_task(self._start(setup))

    async def _start(self, setup: dict[str, Any]) -> "ReaderProcess":
        return await ReaderProcess.start(setup)

    async def stream(
        self, job: str, arguments: dict[str, Any], origin: Origin
    ) -> AsyncGenerator[Result, None]:
        """What one of `jobs.JOBS` gives. It draws on the supply as it needs to.

        A body may be a view, which is good only until the next result is asked for.
        """
        async with aclosing(supply := origin.supply):
            process = await self.ready()
            number, inbox = process.begin()
            failure: Exception | None = None  # of the supply: raised when the job gets that far
            try:
                await process.send({"type": "start", "id": number, "job": job, "args": arguments})
                credit, name = 1, None
                while True:
                    if isinstance(frame := await inbox.get(), _Death):
                        raise frame.error(name)
                    if (kind := frame.header["type"]) == "need":
                        failure = await process.supply(number, supply) or failure
                        continue
                    if kind == "visible":
                        verdicts = map(origin.is_visible, map(str, frame.field("paths", list)))
                        await process.send({"type": "verdicts", "id": number}, bytes(verdicts))
                        continue
                    result = _result(frame, origin.on_read)
                    name = result.progress.name if result.progress else name
                    try:
                        if kind == "part" or result.notes:
                            yield result
                    finally:
                        _give_back(frame)
                    if kind == "end":
                        break
                    credit = process.renew(number, credit - 1)
            finally:
                process.finish(number)
        if error := frame.header.get("error"):
            raise CallError(**error)
        if failure:
            raise failure

    async def answer(self, job: str, arguments: dict[str, Any], *inputs: bytes) -> Answer:
        """For a job that takes whole inputs, and gives one value and one body."""
        return await self.gather(job, arguments, with_inputs(inputs))

    async def gather(self, job: str, arguments: dict[str, Any], origin: Origin) -> Answer:
        value, body, notes = None, bytearray(), list[Note]()
        async with aclosing(self.stream(job, arguments, origin)) as results:
            async for result in results:
                assert not isinstance(result.body, str)
                body += result.body
                notes += result.notes
                value = value if result.value is None else result.value
        return Answer(value, bytes(body), notes)

    async def aclose(self) -> None:
        starting, self._starting = self._starting, None
        if starting:
            starting.cancel()
            await asyncio.wait([starting])
            if not (starting.cancelled() or starting.exception()):
                starting.result().close()

    async def ready(self) -> "ReaderProcess":
        while True:
            self.warm()
            starting = self._starting
            assert starting
            try:
                process = await asyncio.shield(starting)  # if cancelled, `aclose` finds it
            except Exception:
                self._starting = None
                raise
            if await process.is_fit():
                return process
            if self._starting is starting:
                self._starting = None
                process.close()


class _Death(NamedTuple):
    code: str
    reason: str

    def error(self, name: str | None) -> CallError:
        return CallError(self.code, f"{self.code}: {f'{name!r}: ' if name else ''}{self.reason}")


class ReaderProcess(ChildProcess):
    program = READER
    produces = True
    max_body = 1 << 20
    unused_megabytes = 1024  # the stacks of its threads

    def _spawn(self) -> Spawned:
        self._numbers = itertools.count(1)
        self._inboxes: dict[int, asyncio.Queue[Frame | _Death]] = {}
        self._running: set[int] = set()  # in the child, which may include some that were given up
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._death: _Death | None = None
        spawned, self._hatch = start(self.program)
        return spawned

    async def is_fit(self) -> bool:
        """A job that was given up must first have stopped, or been killed."""
        while self._running and not (self._inboxes or self._death):
            await asyncio.sleep(0.001)
        return not self._death

    def begin(self) -> tuple[int, asyncio.Queue[Frame | _Death]]:
        for name, work in (("listen", self._listen), ("watch", self._watch)):
            if name not in self._tasks or self._tasks[name].done():
                self._tasks[name] = asyncio.create_task(work())
        self._running.add(number := next(self._numbers))
        return number, self._inboxes.setdefault(number, asyncio.Queue())

    def renew(self, number: int, credit: int) -> int:
        """Lets the job send more parts. Many jobs at once get one each, which bounds our memory."""
        wanted = _READ_AHEAD if len(self._inboxes) <= _FEW_JOBS else 1
        if credit > wanted // 2:
            return credit
        self.post({"type": "credit", "id": number, "count": wanted - credit})
        return wanted

    def finish(self, number: int) -> None:
        inbox = self._inboxes.pop(number)
        while not inbox.empty():
            _give_back(inbox.get_nowait())
        if number in self._running and not self._death:
            self.post({"type": "cancel", "id": number})

    async def supply(self, number: int, supply: Supply) -> Exception | None:
        header: dict[str, Any] = {"type": "supply", "id": number}
        try:
            given = await anext(supply, None)
            count = len(given.descriptors) if isinstance(given, Files) else 0
            if isinstance(given, Files) and count and not self._death:
                socket.send_fds(self._hatch, [b"."], given.descriptors)
        except Exception as error:
            await self.send(header | {"failed": True})
            return error
        if isinstance(given, Files):
            await self.send(header | {"files": given.entries, "count": count})
        else:
            await self.send(header | {"end": given is None}, given or b"")
        return None

    def close(self) -> None:
        self._die("ECANCELED", "the run is over")
        for task in self._tasks.values():
            task.cancel()
        self._hatch.close()
        super().close()

    async def _listen(self) -> None:
        try:
            while True:
                frame = await self.receive()
                number = frame.field("id", int)
                if frame.field("type", str) == "end":
                    self._running.discard(number)
                if inbox := self._inboxes.get(number):
                    if inbox.qsize() > 2 * _READ_AHEAD:
                        raise ProtocolError("it ran ahead")
                    inbox.put_nowait(frame)
                else:
                    _give_back(frame)
        except (EOFError, OSError, ProtocolError):
            self.kill()
            cause = self.cause_of_death()
            self._die("EIO", f"the reader crashed ({cause}), perhaps for want of memory")

    async def _watch(self) -> None:
        abandoned = 0.0
        while self._running and not self._death:
            await asyncio.sleep(_POLL_SECONDS)
            abandoned = 0 if self._inboxes else abandoned + _POLL_SECONDS
            if self._running and abandoned > _STOP_SECONDS:
                self._die("ECANCELED", "the reader did not stop")
            elif self.megabytes_used() > self.max_memory:
                reason = f"reading ran out of memory: the limit is {self.max_memory} MB"
                self._die("ENOMEM", f"{reason} (--max-memory)")

    def _die(self, code: str, reason: str) -> None:
        if not self._death:
            self._death = _Death(code, reason)
            self.kill()
            for inbox in self._inboxes.values():
                inbox.put_nowait(self._death)


def _result(frame: Frame, on_read: Callable[[str, int], None] | None) -> Result:
    for name, size in frame.field("read", dict).items() if on_read else ():
        on_read(name, int(size))  # type: ignore[misc]
    progress = Progress(*given) if (given := frame.header.get("progress")) else None
    value, notes = frame.header.get("value"), [Note(*x) for x in frame.field("notes", list)]
    body = frame.loan.body if frame.loan else frame.body
    return Result(value, body, notes, progress, bool(frame.header.get("text")))


def _give_back(frame: Frame | _Death) -> None:
    if isinstance(frame, Frame) and frame.loan:
        frame.loan.give_back()


def with_inputs(inputs: Sequence[bytes], origin: Origin | None = None) -> Origin:
    """Ahead of the files, if any. `Order.inputs` takes them."""

    async def supply() -> Supply:
        yield json.dumps([*map(len, inputs)]).encode()
        for data in inputs:
            for at in range(0, len(data), _PIECE_SIZE):
                yield data[at : at + _PIECE_SIZE]
        if origin:
            async with aclosing(origin.supply):
                async for files in origin.supply:
                    yield files

    return origin._replace(supply=supply()) if origin else Origin(supply())
