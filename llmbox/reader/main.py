"""A reader's life: lock itself in, say that it is ready, and serve jobs, each on a thread."""

import errno
import gc
import json
import os
import pickle
import resource
import socket
import sys
import threading
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from llmbox.errors import CallError, no_room
from llmbox.reader.job import JobInput, Part, Reply, Stopped
from llmbox.sandbox.worker import confinement
from llmbox.sandbox.worker.channel import Channel
from llmbox.sandbox.worker.shared_buffer import SLOT_SIZE, SharedBuffer
from llmbox.system.descriptors import allow_many_open_files
from llmbox.system.wording import cut

_MAX_MESSAGE = 4000
_DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_LIBRARIES = ("/etc/ld.so.cache", "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")
_MACHINE = ("/proc/self/cgroup", "/sys/fs/cgroup")  # DuckDB looks up its share of it
Send = Callable[[dict[str, Any], bytes], None]


class RunningJob:
    def __init__(self, pickled: bytes, max_memory: int, scratch: str | None, send: Send) -> None:
        self._pickled, self._send = pickled, send
        self.given = JobInput(lambda header: send(header, b""), max_memory, scratch)
        self.credit = threading.Semaphore(1)

    def run(self) -> None:
        error, report = None, self.given.report
        try:
            for whole in self._parts():
                for body, kind, value, is_text in _fitted(whole):
                    self.credit.acquire()
                    if self.given.is_cancelled:
                        raise Stopped
                    header = {"type": "part", "kind": kind, "value": value, "text": is_text}
                    self._send(header | report.news(), body)
        except Stopped:
            pass
        except Exception as failure:
            error = self._described(failure)
        self.given.close()
        report.sum_up()
        self._send({"type": "end", "error": error} | report.news(), b"")

    def _parts(self) -> Iterator[Part]:
        job, self._pickled = pickle.loads(self._pickled), b""
        if hasattr(job, "run"):
            yield from job.run(self.given)
        else:
            answer = job.answer(self.given)
            yield Part(json.dumps(answer, default=lambda data: b64encode(data).decode()).encode())

    def _described(self, error: Exception) -> dict[str, Any]:
        report = self.given.report
        if isinstance(error, MemoryError):
            error = report.error("ENOMEM", "reading ran out of memory (--max-memory)")
        elif isinstance(error, OSError) and error.errno in _DISK_IS_FULL:
            error = no_room("this call")
        elif not isinstance(error, CallError):
            error = report.error("ERR_INTERNAL", f"reading failed inside llmbox: {error!r}")
        assert isinstance(error, CallError)
        return {"code": error.code, "message": cut(str(error), _MAX_MESSAGE), **error.properties}


class Server:
    def __init__(self, buffer: SharedBuffer | None) -> None:
        self._buffer, self._channel = buffer, Channel(0, None)
        self._hatch = socket.socket(fileno=1)
        self._sending = threading.Lock()
        self._jobs: dict[int, RunningJob] = {}
        self._scratch: str | None = None

    def serve(self) -> None:
        self._scratch = self._channel.receive()[0].get("scratch")
        self._channel.send(confine(self._scratch))
        while True:
            self._handle(*self._channel.receive())

    def _handle(self, header: dict[str, Any], body: bytes) -> None:
        kind, number = header["type"], header["id"]
        count = header.get("count") if kind == "reply" else 0
        descriptors = socket.recv_fds(self._hatch, 1, count)[1] if count else []
        job = self._jobs.get(number)
        if kind == "start":
            job = RunningJob(body, header["max_memory"], self._scratch, partial(self._send, number))
            self._jobs[number] = job
            threading.Thread(target=job.run, daemon=True).start()
        elif job is None:
            Reply(header, descriptors).close()
        elif kind == "reply":
            job.given.deliver(Reply(header, descriptors))
        elif kind == "credit":
            job.credit.release(header["count"])
        else:
            job.given.cancel()
            job.credit.release()

    def _send(self, number: int, header: dict[str, Any], body: bytes) -> None:
        with self._sending:
            slot = self._buffer.put(body) if self._buffer else 0
            self._channel.send({"id": number, **header}, body, slot)
        if header["type"] == "end":
            del self._jobs[number]


def _fitted(part: Part) -> Iterator[Part]:
    """Each body fits a slot, and text is cut between characters."""
    start, body = 0, part.body
    while len(body) - start > SLOT_SIZE:
        end = start + SLOT_SIZE
        while part.is_text and body[end] >> 6 == 0b10:
            end -= 1
        yield Part(body[start:end], "more", None, part.is_text)
        start = end
    yield part._replace(body=body[start:])


def confine(scratch: str | None = None) -> dict[str, bool]:
    with open(os.devnull, "wb") as nowhere:
        landlock = confinement.deny_files([*_own_code(), *_MACHINE], scratch)
        # The parent reads stderr only to explain a failed start. If it were closed instead, a spool
        # could get its number, and what a library logs would be added to the data.
        os.dup2(nowhere.fileno(), 2)
    return {"landlock": landlock, "seccomp": confinement.deny_system_calls(True, bool(scratch))}


def _own_code() -> list[str]:
    """Formats are imported as they are met. llmbox's own folder may be in someone's project."""
    package = os.path.dirname(os.path.dirname(__file__))
    others = [each for each in sys.path if each != os.path.dirname(package) or _is_site(each)]
    folders = [package, *others]
    return [*_LIBRARIES, f"{sys.base_prefix}/lib", *folders, *map(_real, folders)]


def _is_site(folder: str) -> bool:
    return folder.endswith("-packages")


def _real(folder: str) -> str:
    """Bazel builds a folder of links to the files."""
    for parent, _, names in os.walk(folder):
        for name in names:
            path = os.path.join(parent, name)
            real, below = os.path.realpath(path), path.removeprefix(folder)
            return real.removesuffix(below) if real.endswith(below) else folder
    return folder


def main() -> None:
    """Descriptors arrive on standard output, which is a socket too."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    allow_many_open_files()
    warnings.simplefilter("ignore")
    threading.stack_size(4 << 20)
    gc.freeze()
    gc.set_threshold(100_000)  # rows are many small lists, and no cycles
    # glibc hands freed pieces straight back to the system, and faulting them in again costs more
    # than reading them. Freeing one large block raises its threshold for that (mallopt(3)).
    bytes(16 << 20)
    if buffer := SharedBuffer(int(sys.argv[1])) if sys.argv[1] else None:
        buffer.close_descriptors()
    try:
        Server(buffer).serve()
    except (EOFError, ConnectionError):
        os._exit(0)
