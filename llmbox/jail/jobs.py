"""Programs at work, and what they have printed."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from llmbox.errors import CallError
from llmbox.jail.process import Process
from llmbox.sources.text import Decoder
from llmbox.system.clipping import Clipper

MAX_OUTPUT = 1_000_000  # characters of each stream
MAX_RUNNING = 16
MAX_INPUT_MB = 256  # that the jobs have yet to read
_MAX_KEPT = 50
_PIECE = 1 << 18


class Job:
    """With `merged`, both streams go to `stdout`, as they would on a terminal."""

    def __init__(
        self, command: str, process: Process, given: bytes, seconds: float | None, merged: bool
    ) -> None:
        self.command = command
        self.stdout = Clipper(MAX_OUTPUT, why="")
        self.stderr = self.stdout if merged else Clipper(MAX_OUTPUT, why="")
        self.code: int | None = None
        self.timed_out = False
        self._process = process
        self.input = given  # until it has been handed over
        self._following = asyncio.create_task(self._follow(seconds))

    @property
    def is_running(self) -> bool:
        return not self._following.done()

    @property
    def never_began(self) -> bool:
        return not self.is_running and self.code is None and not self._process.was_killed

    @property
    def excess(self) -> str | None:
        return self._process.excess if self.code is None else None

    @property
    def state(self) -> str:
        ending = "killed" if self.code is None else f"exit status {self.code}"
        return "running" if self.is_running else "never began" if self.never_began else ending

    def when_ended(self, act: Callable[[], None]) -> None:
        self._following.add_done_callback(lambda _: act())

    async def wait(self, seconds: float | None = None) -> None:
        await asyncio.wait([self._following], timeout=seconds)

    async def kill(self) -> None:
        self._process.kill()
        await self.wait()

    async def _follow(self, seconds: float | None) -> None:
        process = self._process
        timer = asyncio.get_running_loop().call_later(seconds, self._time_out) if seconds else None
        await asyncio.gather(
            self._feed(process.stdin),
            collect(process.stdout, self.stdout),
            collect(process.stderr, self.stderr),
        )
        self.code = await process.wait()
        if self.excess:
            self.stderr.add(f"\nllmbox: the program {self.excess}.\n")
        if timer:
            timer.cancel()

    async def _feed(self, stream: asyncio.StreamWriter | None) -> None:
        if stream:
            with suppress(ConnectionError):  # it need not read it all
                for at in range(0, len(self.input), _PIECE):
                    stream.write(self.input[at : at + _PIECE])
                    await stream.drain()
                stream.close()
                await stream.wait_closed()
        self.input = b""

    def _time_out(self) -> None:
        self._process.kill()
        self.timed_out = self._process.was_killed


class Jobs:
    """Those in the background."""

    def __init__(self) -> None:
        self.all: dict[int, Job] = {}
        self._last = 0

    def require_room(self) -> None:
        if sum(each.is_running for each in self.all.values()) >= MAX_RUNNING:
            raise CallError("EAGAIN", f"{MAX_RUNNING} jobs are running. End one with proc.kill")

    async def wait_for_room(self, given: bytes) -> None:
        while sum(len(each.input) for each in self.all.values()) + len(given) > MAX_INPUT_MB << 20:
            await asyncio.sleep(0.02)

    def add(self, job: Job) -> int:
        if len(self.all) >= _MAX_KEPT:
            del self.all[next(number for number, each in self.all.items() if not each.is_running)]
        self._last += 1
        self.all[self._last] = job
        return self._last

    def get(self, number: int) -> Job:
        if number not in self.all:
            raise CallError("ESRCH", f"There is no job {number}. proc.jobs() lists them")
        return self.all[number]

    async def aclose(self) -> None:
        await asyncio.gather(*(each.kill() for each in self.all.values()))


async def collect(stream: asyncio.StreamReader, into: Clipper) -> None:
    decoder = Decoder()
    while data := await stream.read(1 << 16):
        into.add(decoder.decode(data))
    into.add(decoder.decode(b"", final=True))
