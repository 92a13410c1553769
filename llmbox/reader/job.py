"""What a job is given, and what it gives."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from queue import SimpleQueue
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from llmbox.notes import Note
from llmbox.reader.ranges import Sparse
from llmbox.reader.report import ReadReport

T_co = TypeVar("T_co", covariant=True)

_PATHS_AT_ONCE = 40  # which fit in a header, however long they are

# How a file was reached: named by the script, matched by a glob, in a folder or in an archive.
Found = Literal["named", "matched", "walked", "member"]


class Part(NamedTuple):
    """One message for the script. A long body is sent in pieces, whose kind is "more"."""

    body: bytes
    kind: str = ""  # what the body holds, if a job gives several things
    value: Any = None
    is_text: bool = True


class Job(Protocol):
    def run(self, given: "JobInput") -> Iterator[Part]: ...


class Question(Protocol[T_co]):
    def answer(self, given: "JobInput") -> T_co: ...


class Remote(NamedTuple):
    """What is known of a file that is a copy of something on a server."""

    version: str  # equal only for the same bytes
    url: str  # which its relative links start from
    media_type: str = ""
    mtime: float | None = None


class Handed(NamedTuple):
    """How a file of the supply is described on its way, beside its descriptors."""

    name: str
    found: Found
    inner: str
    table: int
    companions: list[str]
    remote: Remote | None
    arriving: int | None  # its number, by which to ask for more of it
    sparse: int | None  # and by which to ask for its blocks


class Received(NamedTuple):
    """A file of the supply. `client.Opened` describes the fields."""

    name: str
    descriptor: int
    found: Found
    inner: str
    table: int
    companions: Mapping[str, int]
    wait_for_more: Callable[[int], int] | None
    remote: Remote | None


class Stopped(BaseException):
    """The job was cancelled, or its supply failed. The parent knows why."""


class Reply(NamedTuple):
    header: dict[str, Any]
    descriptors: list[int]

    def close(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.pop())


class JobInput:
    """A job's way to ask things of the parent. `scratch` is a folder that it may write in."""

    def __init__(
        self, send: Callable[[dict[str, Any]], None], max_memory: int, scratch: str | None
    ) -> None:
        self.max_memory, self.scratch = max_memory, scratch
        self.report = ReadReport()
        self.is_cancelled = False
        self._send = send
        self._files: SimpleQueue[Reply | None] = SimpleQueue()  # which are asked for ahead
        self._others: SimpleQueue[Reply | None] = SimpleQueue()
        self._held: list[Reply] = []
        self._holding, self._asking = threading.Lock(), threading.Lock()
        self._keeps_batch = False

    def batches(self) -> Iterator[list[Received | Note]]:
        """The supply, in groups between which there may be a wait.

        A group's files are closed once the next group has been used too.
        """
        self._send({"type": "ask", "for": "files"})
        previous = None
        while entries := (reply := self._next(self._files)).header["value"]:
            self._send({"type": "ask", "for": "files"})  # they are opened while these are read
            descriptors = iter(reply.descriptors)
            yield [self._received(each, descriptors) for each in entries]
            with self._holding:
                if previous:
                    previous.close()
                previous, self._keeps_batch = None if self._keeps_batch else reply, False
                self._held = [each for each in self._held if each.descriptors]

    def keep_open(self) -> None:
        """The file at hand, until the job ends."""
        self._keeps_batch = True

    def are_visible(self, paths: list[str]) -> list[bool]:
        """By the rules of the source that their archive came from."""
        groups = (paths[at : at + _PATHS_AT_ONCE] for at in range(0, len(paths), _PATHS_AT_ONCE))
        return [x for each in groups for x in self._ask("verdicts", paths=each).header["value"]]

    def new_file(self) -> int:
        """The descriptor of an empty temporary file, which is the caller's to close."""
        return self._ask("spool").descriptors.pop()

    def deliver(self, reply: Reply) -> None:
        with self._holding:
            if self.is_cancelled:
                return reply.close()
            self._held += [reply] if reply.descriptors else []
        return (self._files if reply.header["to"] == "files" else self._others).put(reply)

    def cancel(self) -> None:
        self.is_cancelled = True
        self._files.put(None)
        self._others.put(None)

    def close(self) -> None:
        with self._holding:
            self.is_cancelled = True
            while self._held:
                self._held.pop().close()

    def _received(self, entry: Any, descriptors: Iterator[int]) -> Received | Note:
        if isinstance(entry, dict):
            return Note(*entry["note"])
        file, descriptor = Handed._make(entry), next(descriptors)
        if file.sparse is not None:
            descriptor = Sparse(descriptor, partial(self._fill, file.sparse))
        companions = dict(zip(file.companions, descriptors, strict=False))
        wait = None if file.arriving is None else partial(self._more, file.arriving)
        remote = Remote(*file.remote) if file.remote else None
        return Received(
            file.name, descriptor, file.found, file.inner, file.table, companions, wait, remote
        )

    def _more(self, file: int, size: int) -> int:
        return int(self._ask("more", file=file, size=size).header["value"])

    def _fill(self, file: int, first: int, last: int) -> None:
        self._ask("blocks", file=file, first=first, last=last)

    def _ask(self, what: str, **details: object) -> Reply:
        with self._asking:  # DuckDB reads on several threads
            if self.is_cancelled:
                raise Stopped
            self._send({"type": "ask", "for": what, **details})
            return self._next(self._others)

    def _next(self, inbox: SimpleQueue[Reply | None]) -> Reply:
        reply = inbox.get()
        if reply is None or reply.header.get("failed"):
            raise Stopped
        return reply
