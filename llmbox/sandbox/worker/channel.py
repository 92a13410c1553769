"""The worker's end of the socket. The frames are described in ../wire.py."""

import json
import os
import select
import struct
from typing import Any

PREFIX = struct.Struct("<II")  # the lengths of a frame's header and body

# The start of the memory shared with runtime/memory.js: what to transfer, and whether it came.
_ORDER = struct.Struct("<iii")
_ARRIVED, _WINDOW_START, _WINDOW_SIZE = 12, 16, 1 << 20
_NEXT_FRAME = -1


class Channel:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLIN)

    def send(self, header: dict[str, Any], body: bytes = b"") -> None:
        head = json.dumps(header).encode()
        self._write(memoryview(PREFIX.pack(len(head), len(body)) + head + body))

    def receive(self) -> tuple[dict[str, Any], bytes]:
        head_size, body_size = PREFIX.unpack(self._read(PREFIX.size))
        return json.loads(self._read(head_size)), self._read(body_size)

    def transfer(self, memory: memoryview) -> None:
        """Carry out the isolate's order: send bytes from the window, then receive into it."""
        outgoing, incoming, patience_ms = _ORDER.unpack_from(memory)
        window = memory[_WINDOW_START : _WINDOW_START + _WINDOW_SIZE]
        self._write(window[:outgoing])
        memory[_ARRIVED] = arrived = patience_ms < 0 or bool(self._poll.poll(patience_ms))
        if incoming != _NEXT_FRAME:
            self._fill(window[:incoming])
        elif arrived:
            self._fill(window[: PREFIX.size])
            self._fill(window[PREFIX.size : PREFIX.size + sum(PREFIX.unpack_from(window))])

    def _read(self, size: int) -> bytes:
        data = bytearray(size)
        self._fill(memoryview(data))
        return bytes(data)

    def _fill(self, view: memoryview) -> None:
        while view:
            count = os.readv(self._descriptor, [view])
            if not count:
                raise EOFError
            view = view[count:]

    def _write(self, view: memoryview) -> None:
        while view:
            view = view[os.write(self._descriptor, view) :]
