"""The parent's end of the socket.

A frame is a prefix, a JSON header and a body of raw bytes. The prefix is three little-endian 32-bit
numbers: the two lengths, and the slot in worker/shared_buffer.py that holds the body, or 0. After
the set-up, the worker's first frame and the script, these headers are sent:

    worker   {type: "print", stream}            body: text
             {type: "note", kind}               body: text; see notes.py
             {type: "call", id, method, args}   body: the call's bytes, if any
             {type: "credit", id, count}        it has taken that many results of a stream
             {type: "cancel", id}
             {type: "end", failed}              body: the error
    parent   {id, value, text, notes, more}     body: bytes, or UTF-8 if `text`
             {id, error: {message, code, ...}}

Whatever the worker sends may come from a script that has broken out of V8.
"""

import asyncio
import json
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from llmbox.sandbox.worker.shared_buffer import PREFIX, SharedBuffer

T = TypeVar("T")
Body = bytes | memoryview

MAX_HEADER = 1 << 20  # runtime/frames.js keeps to both
MAX_BODY = 256 << 20
_ROOM = 1 << 20  # asked of the kernel, so that the parent can run ahead of the script
_BATCH = 1 << 16


class ProtocolError(Exception):
    """The worker sent something that the runtime never would."""


class Loan(NamedTuple):
    """A body that is still in shared memory."""

    body: memoryview
    give_back: Callable[[], None]


@dataclass(frozen=True)
class Frame:
    header: dict[str, Any]
    body: bytes
    loan: Loan | None = None

    def field(self, name: str, kind: type[T]) -> T:
        value = self.header.get(name)
        if not isinstance(value, kind):
            raise ProtocolError(f"a message has no valid {name}")
        return value

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


async def read_frame(
    reader: asyncio.StreamReader, buffer: SharedBuffer | None = None, max_body: int = MAX_BODY
) -> Frame:
    head_size, body_size, slot = PREFIX.unpack(await reader.readexactly(PREFIX.size))
    if head_size > MAX_HEADER or body_size > max_body:
        raise ProtocolError("a message is too large")
    try:
        header = json.loads(await reader.readexactly(head_size))
    except (ValueError, RecursionError) as error:
        raise ProtocolError("a message is not JSON") from error
    if not isinstance(header, dict):
        raise ProtocolError("a message is not an object")
    if not (slot and buffer):
        return Frame(header, await reader.readexactly(body_size))
    try:
        return Frame(header, b"", Loan(buffer.view(slot, body_size), partial(buffer.free, slot)))
    except ValueError as error:
        raise ProtocolError("a message names no slot") from error


class Outbox:
    """Sends frames without copying their bodies, which asyncio's own writer does twice over.

    Frames that are added in one turn of the loop leave in one system call.
    """

    def __init__(self, connection: socket.socket, buffer: SharedBuffer | None) -> None:
        self._buffer = buffer
        self._socket = connection.dup()  # the loop lets only the reader's transport use the first
        with suppress(OSError):
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _ROOM)
        self._loop = asyncio.get_running_loop()
        self._queue: deque[memoryview] = deque()
        self._size = 0
        self._has_room = asyncio.Event()

    async def send(self, header: dict[str, Any], body: Body = b"") -> None:
        self.add(header, body)
        if self._size > _BATCH:
            self._has_room.clear()
            await self._has_room.wait()

    def add(self, header: dict[str, Any], body: Body) -> None:
        """A frame is queued whole, so a sender that is cancelled cannot leave half of one."""
        head = json.dumps(header).encode()
        if not self._queue:
            self._loop.call_soon(self._flush)
        slot = self._buffer.put(body) if self._buffer and len(head) < _BATCH else 0
        prefix = PREFIX.pack(len(head), len(body), slot)
        for part in filter(None, (prefix + head, b"" if slot else body)):
            self._queue.append(memoryview(part))
            self._size += len(part)

    def close(self) -> None:
        self._loop.remove_writer(self._socket)
        self._socket.close()

    def _flush(self) -> None:
        try:
            while self._queue:
                self._drop(self._socket.sendmsg(islice(self._queue, 64)))
        except BlockingIOError:
            self._loop.add_writer(self._socket, self._resume)
            return
        except OSError:  # whoever reads from the worker reports its death
            self._drop(self._size)
        self._has_room.set()

    def _resume(self) -> None:
        self._loop.remove_writer(self._socket)
        self._flush()

    def _drop(self, count: int) -> None:
        self._size -= count
        while count and count >= len(self._queue[0]):
            count -= len(self._queue.popleft())
        if count:
            self._queue[0] = self._queue[0][count:]
