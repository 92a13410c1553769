"""One job's arguments, and the files or bytes that the parent supplies as it asks for them."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise
from queue import SimpleQueue
from typing import Any, NamedTuple

from llmbox.errors import CallError
from llmbox.formats.account import BINARY, Account, unsearched
from llmbox.formats.content import Content
from llmbox.formats.folders import Archive, may_be_archive
from llmbox.formats.stored import stored
from llmbox.notes import Note

_PATHS_AT_ONCE = 40  # which fit in a header, however long they are


class Stopped(BaseException):
    """The job was cancelled, or its supply failed. The parent knows why."""


class Delivery(NamedTuple):
    header: dict[str, Any]
    body: bytes
    descriptors: list[int]

    def close(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.pop())


class Order:
    def __init__(self, arguments: dict[str, Any], send: Callable[[dict[str, Any]], None]) -> None:
        self.arguments = arguments
        self.account = Account()
        self.is_cancelled = False
        self._send = send
        self.verdicts: SimpleQueue[bytes | None] = SimpleQueue()
        self._inbox: SimpleQueue[Delivery | None] = SimpleQueue()
        self._held: list[Delivery] = []
        self._holding = threading.Lock()
        self._keeps_batch = False

    def deliver(self, delivery: Delivery) -> None:
        with self._holding:
            if self.is_cancelled:
                return delivery.close()
            self._held += [delivery] if delivery.descriptors else []
        return self._inbox.put(delivery)

    def cancel(self) -> None:
        self.is_cancelled = True
        self._inbox.put(None)
        self.verdicts.put(None)

    def close(self) -> None:
        with self._holding:
            self.is_cancelled = True
            while self._held:
                self._held.pop().close()

    def batches(self) -> Iterator[Iterator[Content]]:
        """The contents, in groups between which there may be a wait."""
        if piped := self.arguments.get("piped"):
            yield iter([Content(piped["name"], self._pieces(), piped["size"], self.account)])
            return
        self._ask()
        while "files" in (delivery := self._next()).header:
            self._ask()  # the parent opens the next while these are read
            yield self._contents(delivery)
            with self._holding:
                if not self._keeps_batch:
                    delivery.close()
                self._keeps_batch = False
                self._held = [each for each in self._held if each.descriptors]

    def keep_open(self) -> None:
        """The file at hand, until the job ends."""
        self._keeps_batch = True

    def contents(self) -> Iterator[Content]:
        for batch in self.batches():
            yield from batch

    def files(self) -> Iterator[Content]:
        """Each named alone: an archive is itself, unless a path inside it was given."""
        for content in self.contents():
            archive = self.archive(content)
            yield archive.open(archive.named()) if content.inner else content

    def sources(
        self, contents: Iterable[Content], is_search: bool = False, takes_tables: bool = False
    ) -> Iterator[Content]:
        """An archive stands for its members. A search goes on past what was not named."""
        for content in contents:
            try:
                if content.inner or may_be_archive(content):
                    yield from self.archive(content).files(is_search, takes_tables)
                else:
                    yield content
            except CallError as error:
                if content.found == "named" or not is_search:
                    raise
                self.account.add(unsearched(error))

    def tables(self, content: Content) -> Iterator[Content]:
        """A path may go on into a database or a workbook, which leaves that part in `inner`."""
        from llmbox.formats import tables

        if content.inner and tables.has_tables(content):
            yield content
            return
        for each in self.sources([content], takes_tables=True):
            if each.found == "member" and not tables.may_be_table(each):
                self.account.skipped.add(BINARY, each.name)
            else:
                yield each

    def archive(self, content: Content) -> Archive:
        return Archive(content, self._visible)

    def _visible(self, paths: list[str]) -> list[bool]:
        verdicts = b""
        for start in range(0, len(paths), _PATHS_AT_ONCE):
            self._send({"type": "visible", "paths": paths[start : start + _PATHS_AT_ONCE]})
            if (answer := self.verdicts.get()) is None:
                raise Stopped
            verdicts += answer
        return [*map(bool, verdicts)]

    def _ask(self) -> None:
        self._send({"type": "need"})

    def inputs(self) -> list[bytes]:
        """Those of `client.with_inputs`."""
        self._ask()
        ends, data = [*accumulate(json.loads(self._next().body), initial=0)], bytearray()
        while len(data) < ends[-1]:
            self._ask()
            data += self._next().body
        return [bytes(memoryview(data)[start:end]) for start, end in pairwise(ends)]

    def _contents(self, delivery: Delivery) -> Iterator[Content]:
        descriptors = iter(delivery.descriptors)
        for entry in delivery.header["files"]:
            if self.is_cancelled:
                raise Stopped
            if note := entry.get("note"):
                self.account.add(Note(*note))
                continue
            last_lines = None if entry.get("inner") else self.arguments.get("last")
            span = self.arguments.get("span")
            content = stored(entry["name"], next(descriptors), self.account, last_lines, span)
            content.found, content.inner = entry["found"], entry.get("inner", "")
            content.companions = {each: next(descriptors) for each in entry.get("companions", ())}
            content.group = entry.get("group", 0)
            yield content

    def _pieces(self) -> Iterator[bytes]:
        self._ask()
        while not (delivery := self._next()).header["end"]:
            self.account.read("", len(delivery.body))
            yield delivery.body
            self._ask()

    def _next(self) -> Delivery:
        delivery = self._inbox.get()
        if delivery is None or delivery.header.get("failed"):
            raise Stopped
        return delivery
