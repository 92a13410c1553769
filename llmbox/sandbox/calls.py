"""Serves one script's calls, each in a task of its own."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing
from typing import Any

from llmbox.errors import CallError
from llmbox.sandbox.capability import Call, Clock, Method, Progress, Refusal, Result
from llmbox.sandbox.room import Room, Share
from llmbox.sandbox.wire import MAX_BODY, Body, Frame, ProtocolError

OnRefusal = Callable[[str, str, str], None]  # the method, its target and the reason

MAX_OPEN_CALLS = 200
_MAX_BODIES = 2 * MAX_BODY  # of all open calls. runtime/bridge.js keeps to it
_MAX_ALLOWANCE = 200_000
_READ_AHEAD = 4  # results of a stream that may be on their way to the script


class Calls:
    def __init__(
        self,
        methods: Mapping[str, Method],
        send: Callable[[dict[str, Any], Body], Awaitable[None]],
        clock: Clock,
        on_refusal: OnRefusal,
    ) -> None:
        self._methods = methods
        self._send = send
        self._clock = clock
        self._on_refusal = on_refusal
        self.progress: Progress | None = None
        self.allowance = 0
        self._open: dict[int, tuple[asyncio.Task[None], asyncio.Semaphore]] = {}
        self._room = Room()
        self._bodies = 0
        self._leaving: dict[int, int] = {}  # the size of each result that is being sent

    @property
    def backlog(self) -> int:
        """The size of the results that wait behind the one that the script is taking."""
        return sum(self._leaving.values()) - max(self._leaving.values(), default=0)

    async def handle(self, frame: Frame) -> None:
        kind, number = frame.field("type", str), frame.field("id", int)
        if kind == "call" and number not in self._open:
            method, arguments = frame.field("method", str), frame.field("args", dict)
            call = Call(method, arguments, frame.body, self._clock, Share(self._room))
            await self._start(number, call)
        elif kind not in ("credit", "cancel"):
            raise ProtocolError("a message is of no known type")
        elif number in self._open:
            task, credit = self._open[number]
            if kind == "cancel":
                if number not in self._leaving:  # its memory is in use until it has been sent
                    task.cancel()
            else:
                for _ in range(min(frame.field("count", int), _READ_AHEAD)):
                    credit.release()

    async def aclose(self) -> None:
        tasks = [task for task, _ in self._open.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _start(self, number: int, call: Call) -> None:
        if self._lack(call):
            await asyncio.sleep(0.01)  # some may have been cancelled a moment ago
        if error := self._lack(call):
            await self._fail(number, error)
            return
        credit = asyncio.Semaphore(_READ_AHEAD)
        task = asyncio.create_task(self._serve(number, call, credit))
        self._open[number] = task, credit
        self._bodies += len(call.body)
        task.add_done_callback(lambda _: self._close(number, call))

    def _lack(self, call: Call) -> CallError | None:
        if len(self._open) >= MAX_OPEN_CALLS:
            message = f"{MAX_OPEN_CALLS} calls are still open: finish a loop, or `break` from it"
            return CallError("EMFILE", message)
        if self._bodies + len(call.body) > _MAX_BODIES:
            message = f"Open calls can carry {_MAX_BODIES >> 20} MB in all: await some of them"
            return CallError("ENOBUFS", message)
        return None

    def _close(self, number: int, call: Call) -> None:
        del self._open[number]
        self._leaving.pop(number, None)
        self._bodies -= len(call.body)
        self._room.free(call.room)

    async def _serve(self, number: int, call: Call, credit: asyncio.Semaphore) -> None:
        try:
            if call.method not in self._methods:
                raise CallError("EACCES", f"{call.method} is not granted")
            outcome = self._methods[call.method](call)
            if not isinstance(outcome, AsyncGenerator):
                result = await outcome
                self._leaving[number] = len(result.body)
                return await self._answer(number, result, more=False)
            async with aclosing(outcome):
                async for result in outcome:
                    await self._answer(number, result, more=True)
                    await credit.acquire()
            await self._answer(number, Result(), more=False)
        except CallError as error:
            if isinstance(error, Refusal):
                self._on_refusal(call.method, error.target, error.reason)
            await self._fail(number, error)
        except Exception as error:  # the script is waiting, so even our own bug needs an answer
            message = f"{call.method} failed inside llmbox: {type(error).__name__}: {error}"
            await self._fail(number, CallError("ERR_INTERNAL", message))

    async def _answer(self, number: int, result: Result, more: bool) -> None:
        body, self.progress = result.body, result.progress
        self.allowance = min(self.allowance + result.allowance, _MAX_ALLOWANCE)
        header = {"id": number, "value": result.value, "notes": result.notes, "more": more}
        header["kind"] = result.kind
        header["text"] = result.is_utf8 or isinstance(body, str)
        await self._send(header, body.encode(errors="replace") if isinstance(body, str) else body)

    async def _fail(self, number: int, error: CallError) -> None:
        described = {"message": str(error), "code": error.code, **error.properties}
        await self._send({"id": number, "error": described}, b"")
