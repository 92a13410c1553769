"""The parent's end of the reader. Whatever it sends may come from a file that broke a parser."""

import asyncio
import itertools
import json
import pickle
import socket
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing
from typing import Any, NamedTuple, TypeVar, get_type_hints

from llmbox.errors import CallError
from llmbox.notes import Note
from llmbox.reader.job import Found, Handed, Job, Question, Remote
from llmbox.reader.starting import READER, start
from llmbox.sandbox.capability import Progress, Result
from llmbox.sandbox.process import ChildProcess
from llmbox.sandbox.spawn import Spawned
from llmbox.sandbox.wire import Frame, ProtocolError
from llmbox.system.temporary import unnamed_file

T = TypeVar("T")

MIN_MEMORY_MB = 256  # a small --max-memory is meant for the script
_READ_AHEAD, _FEW_JOBS = 4, 8
_POLL_SECONDS, _STOP_SECONDS = 0.02, 0.25


class Opened(NamedTuple):
    """A file that was checked and opened for a job."""

    name: str
    descriptor: int
    found: Found = "named"
    inner: str = ""  # the path or glob that is wanted in it, as an archive or a database
    table: int = 0  # which of a query's tables it is for
    companions: Mapping[str, int] = {}  # a database's other files, by their endings
    # If it is still arriving: waits until it is past a size or has ended, and gives its size.
    wait_for_more: Callable[[int], Awaitable[int]] | None = None
    remote: Remote | None = None
    # If it has holes: fetches the blocks from one to another. See ranges.py.
    fill: Callable[[int, int], Awaitable[None]] | None = None


class Supply(NamedTuple):
    """A job's files, a few at a time. A note stands for one that was passed over."""

    files: AsyncGenerator[Sequence[Opened | Note], None]
    on_read: Callable[[str, int], None] | None = None  # for the receipt
    is_visible: Callable[[str], bool] = bool  # of a member of an archive
    on_end: Callable[[], Awaitable[None]] | None = None  # of the job, however it ends

    @classmethod
    def of(cls, *opened: Opened) -> "Supply":
        async def files() -> AsyncGenerator[Sequence[Opened], None]:
            yield opened

        return cls(files())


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
        self, job: Job | Question[Any], supply: Supply | None = None
    ) -> AsyncGenerator[Result, None]:
        """A body may be a view, which is good only until the next result is asked for."""
        supply = supply or Supply.of()
        async with AsyncExitStack() as ending, aclosing(supply.files):
            if supply.on_end:
                ending.push_async_callback(supply.on_end)
            process = await self.ready()
            number, inbox = process.begin()
            supplier = _Supplier(process, number, supply)
            try:
                start = {"type": "start", "id": number, "max_memory": self.max_memory}
                await process.send(start, pickle.dumps(job))
                credit, name = 1, None
                while True:
                    if isinstance(frame := await inbox.get(), _Death):
                        raise frame.error(name)
                    if (kind := frame.header["type"]) == "ask":
                        await supplier.reply_to(frame)
                        continue
                    result = _result(frame, supply.on_read)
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
        if (error := frame.header.get("error")) and not supplier.failed_in_mid_file:
            raise CallError(**error)
        if supplier.failure:
            raise supplier.failure

    async def ask(
        self, question: Question[T], supply: Supply | None = None
    ) -> tuple[T, list[Note]]:
        """The answer, which is checked against its annotation, and the notes."""
        import msgspec

        body, notes = bytearray(), list[Note]()
        async with aclosing(self.stream(question, supply)) as results:
            async for result in results:
                assert not isinstance(result.body, str)
                body += result.body
                notes += result.notes
        return msgspec.convert(json.loads(body), get_type_hints(question.answer)["return"]), notes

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


class _Supplier:
    """Answers one job's requests."""

    def __init__(self, process: "ReaderProcess", number: int, supply: Supply) -> None:
        self._process, self._number, self._supply = process, number, supply
        self._arriving: list[Callable[[int], Awaitable[int]]] = []
        self._sparse: list[Callable[[int, int], Awaitable[None]]] = []
        self.failure: Exception | None = None  # raised when the job gets that far
        self.failed_in_mid_file = False

    async def reply_to(self, request: Frame) -> None:
        wanted = request.field("for", str)
        header = {"type": "reply", "id": self._number, "to": wanted}
        try:
            header |= await self._reply(wanted, request)
        except Exception as error:
            header["failed"], self.failure = True, error
            self.failed_in_mid_file |= wanted == "blocks"
        await self._process.send(header)

    async def _reply(self, wanted: str, request: Frame) -> dict[str, Any]:
        if wanted == "files":
            files = await anext(self._supply.files, None) or []
            opened = (each for each in files if isinstance(each, Opened))
            descriptors = [
                x for each in opened for x in (each.descriptor, *each.companions.values())
            ]
            return {"value": [*map(self._entry, files)], "count": self._process.hand(descriptors)}
        if wanted == "more":
            return {
                "value": await self._arriving[request.field("file", int)](
                    request.field("size", int)
                )
            }
        if wanted == "blocks":
            fill = self._sparse[request.field("file", int)]
            await fill(request.field("first", int), request.field("last", int))
            return {}
        if wanted == "verdicts":
            return {
                "value": [self._supply.is_visible(str(x)) for x in request.field("paths", list)]
            }
        with unnamed_file() as file:
            return {"count": self._process.hand([file.fileno()])}

    def _entry(self, file: Opened | Note) -> Handed | dict[str, Note]:
        if isinstance(file, Note):
            return {"note": file}
        arriving = sparse = None
        if file.wait_for_more:
            arriving = len(self._arriving)
            self._arriving.append(file.wait_for_more)
        if file.fill:
            sparse = len(self._sparse)
            self._sparse.append(file.fill)
        companions = [*file.companions]
        return Handed(
            file.name, file.found, file.inner, file.table, companions, file.remote, arriving, sparse
        )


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

    def hand(self, descriptors: Sequence[int]) -> int:
        """Sends them, ahead of the frame that says how many there are."""
        if descriptors and not self._death:
            socket.send_fds(self._hatch, [b"."], descriptors)
        return len(descriptors)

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
    return Result(
        value,
        body,
        notes,
        progress,
        bool(frame.header.get("text")),
        kind=str(frame.header.get("kind", "")),
    )


def _give_back(frame: Frame | _Death) -> None:
    if isinstance(frame, Frame) and frame.loan:
        frame.loan.give_back()
