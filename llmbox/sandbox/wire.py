"""The parent's end of the socket.

A frame is two little-endian 32-bit lengths, a JSON header and a body of raw bytes. After the
set-up, the worker's first frame and the script, these headers are sent:

    worker   {type: "print", stream}            body: text
             {type: "call", id, method, args}   body: the call's bytes, if any
             {type: "credit", id, count}        it has taken that many results of a stream
             {type: "cancel", id}
             {type: "end", failed}              body: the error
    parent   {id, value, text, warnings, more}  body: bytes, or UTF-8 if `text`
             {id, error: {message, code, ...}}

Whatever the worker sends may come from a script that has broken out of V8.
"""

import asyncio
import json
from dataclasses import dataclass
from typing import Any, TypeVar

from llmbox.sandbox.worker.channel import PREFIX

T = TypeVar("T")

MAX_HEADER = 1 << 20  # runtime/bridge.js keeps to both
MAX_BODY = 256 << 20


class ProtocolError(Exception):
    """The worker sent something that the runtime never would."""


@dataclass(frozen=True)
class Frame:
    header: dict[str, Any]
    body: bytes

    def field(self, name: str, kind: type[T]) -> T:
        value = self.header.get(name)
        if not isinstance(value, kind):
            raise ProtocolError(f"a message has no valid {name}")
        return value

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


async def read_frame(reader: asyncio.StreamReader) -> Frame:
    head_size, body_size = PREFIX.unpack(await reader.readexactly(PREFIX.size))
    if head_size > MAX_HEADER or body_size > MAX_BODY:
        raise ProtocolError("a message is too large")
    try:
        header = json.loads(await reader.readexactly(head_size))
    except (ValueError, RecursionError) as error:
        raise ProtocolError("a message is not JSON") from error
    if not isinstance(header, dict):
        raise ProtocolError("a message is not an object")
    return Frame(header, await reader.readexactly(body_size))


def encode_frame(header: dict[str, Any], body: bytes = b"") -> bytes:
    head = json.dumps(header).encode()
    return b"".join([PREFIX.pack(len(head), len(body)), head, body])
