"""A job's supply as contents: each file once, and an archive as its members."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress

from llmbox.errors import CallError
from llmbox.notes import Note, Topic
from llmbox.reader.job import JobInput, Received, Stopped
from llmbox.reader.report import unsearched
from llmbox.sources.content import Content
from llmbox.sources.file_kinds import PACKED
from llmbox.sources.members import Archive, may_be_archive
from llmbox.sources.seekable import Forward
from llmbox.sources.stored import arriving, stored

_RECENT = 8  # files, among which a compressed one's original is looked for
_TWICE = Topic("skipped files that were read under another name", kind="remark")


class Inputs:
    """With `last_lines`, only the end of each file is wanted."""

    def __init__(self, given: JobInput, last_lines: int | None = None) -> None:
        self._given, self._last_lines = given, last_lines
        self._seen: set[tuple[object, ...]] = set()
        self._recent: deque[Content] = deque(maxlen=_RECENT)
        self.may_wait = False  # in the batch at hand, for a file that is still arriving

    def batches(self) -> Iterator[Iterator[Content]]:
        """The contents, in groups between which there may be a wait."""
        for batch in self._given.batches():
            self.may_wait = any(isinstance(x, Received) and x.wait_for_more for x in batch)
            yield self._contents(batch)

    def contents(self) -> Iterator[Content]:
        for batch in self.batches():
            yield from batch

    def files(self) -> Iterator[Content]:
        """Each named alone: an archive is itself, unless a path inside it was given."""
        for content in self.contents():
            archive = self.archive(content)
            yield archive.open(archive.named()) if content.inner else content

    def opened_out(
        self, contents: Iterable[Content], is_search: bool = False, takes_tables: bool = False
    ) -> Iterator[Content]:
        """An archive stands for its members. A search goes on past what was not named."""
        for content in contents:
            try:
                if content.inner or may_be_archive(content):
                    yield from filter(
                        self.is_new, self.archive(content).files(is_search, takes_tables)
                    )
                elif self.is_new(content):
                    yield content
            except CallError as error:
                if content.found == "named" or not is_search:
                    raise
                self._given.report.add(unsearched(error))

    def archive(self, content: Content) -> Archive:
        return Archive(content, self._given.are_visible)

    def is_new(self, content: Content) -> bool:
        """Not if it is a link to an earlier file, or is app.log.1.gz after the same app.log.1."""
        key = content.table, content.inner, content.identity
        is_seen = content.identity and key in self._seen
        if is_seen or (content.is_packed and self._has_original_of(content)):
            self._given.report.skipped.add(_TWICE, os.path.basename(content.name))
            return False
        self._seen.add(key)
        self._recent.append(content)
        return True

    def _has_original_of(self, packed: Content) -> bool:
        original = re.sub(f"{PACKED}$", "", packed.name), packed.table
        return any(_holds(x, packed) for x in self._recent if (x.name, x.table) == original)

    def _contents(self, batch: list[Received | Note]) -> Iterator[Content]:
        report = self._given.report
        for file in batch:
            if self._given.is_cancelled:
                raise Stopped
            if isinstance(file, Note):
                report.add(file)
                continue
            if file.wait_for_more:
                content = arriving(file.name, file.descriptor, report, file.wait_for_more)
            else:
                last_lines = None if file.inner else self._last_lines
                content = stored(
                    file.name, file.descriptor, report, last_lines, None, bool(file.remote)
                )
            if remote := file.remote:  # the copy's own inode and time say nothing
                content.remote, content.mtime = remote, remote.mtime
                content.identity = file.name, remote.version
            content.found, content.inner, content.table = file.found, file.inner, file.table
            content.companions, content.new_file = dict(file.companions), self._given.new_file
            yield content


def _holds(plain: Content, packed: Content) -> bool:
    """Whether it has all that the other unpacks to. That one may still be being written."""
    original, is_any = Forward(plain.again().unpacked()), False
    with suppress(CallError):
        for piece in packed.again().unpacked():
            if original.read(len(piece)) != piece:
                return False
            is_any |= bool(piece)
        return is_any and not original.read(1)
    return is_any
