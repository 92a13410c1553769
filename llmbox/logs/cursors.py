"""Finds where a cursor left off in files that have since grown, or been rotated or truncated."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Collection, Iterator
from itertools import chain

from llmbox.logs.marks import MISSES, Mark
from llmbox.reader.job import Part
from llmbox.reader.report import ReadReport
from llmbox.sources import file_kinds
from llmbox.sources.content import MAX_WHOLE_MB, Content
from llmbox.sources.seekable import Forward
from llmbox.sources.stored import stored
from llmbox.sources.text import WIDE_MARKS

_HEAD_SIZE, _TAIL_SIZE = 4096, 1024
_IDLE_SECONDS = 86_400
_NUMBERED = re.compile(rf"\.(\d{{1,4}})(?:{file_kinds.PACKED})?$")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32] if data else ""


class Log:
    def __init__(self, content: Content) -> None:
        assert content.descriptor is not None
        self.content, self.path, self._descriptor = content, content.name, content.descriptor
        self.head = content.head(_HEAD_SIZE)[:_HEAD_SIZE]
        status, name = os.fstat(content.descriptor), os.path.basename(content.name)
        self.inode = f"{status.st_dev}:{status.st_ino}"
        version = f"{status.st_size}:{status.st_mtime_ns}"
        if content.remote:
            self.inode = version = content.remote.version
        self.packed = version if content.is_packed else ""
        self.original = os.path.join(os.path.dirname(self.path), file_kinds.unrotated(name))
        self.is_rotated = self.original != self.path or bool(content.remote)  # so it is complete
        number = _NUMBERED.search(name)
        self.age = not self.is_rotated, -int(number[1]) if number else 0, status.st_mtime_ns

    def starts_as(self, mark: Mark) -> bool:
        return _digest(self.head[: mark.head_size]) == mark.head

    def goes_on_from(self, mark: Mark) -> bool:
        if not self.starts_as(mark):
            return False
        if self.packed and self.packed == mark.packed:
            return True
        start = max(0, mark.offset - _TAIL_SIZE)
        return _digest(Forward(self.bytes_from(start)).read(mark.offset - start)) == mark.tail

    def bytes_from(self, offset: int, report: ReadReport | None = None) -> Iterator[bytes]:
        span = None if self.packed else (offset, None)
        content = stored(
            self.path,
            self._descriptor,
            report or ReadReport(),
            span=span,
            is_copy=bool(self.content.remote),
        )
        for piece in content.unpacked() if self.packed else content.raw():
            skipped = min(len(piece), offset) if self.packed else 0
            offset -= skipped
            yield from [piece[skipped:]] if len(piece) > skipped else []

    def marked(self, old: Mark | None) -> Mark:
        """As it is now, but only as far as `old` had got."""
        is_busy = time.time() - (self.content.mtime or 0) < _IDLE_SECONDS
        is_live = is_busy and not (self.is_rotated or self.packed)
        new = Mark(self.path, self.inode, len(self.head), _digest(self.head), is_live=is_live)
        if old:
            new = new._replace(offset=old.offset, tail=old.tail, line=old.line, skip=old.skip)
        is_same = bool(old and old.is_done and old.packed == self.packed)
        is_done = is_same if self.packed else new.offset == self.content.size
        return new._replace(packed=self.packed, is_done=is_done)


def resume(
    logs: list[Log], old: list[Mark], unnamed: Collection[str], report: ReadReport
) -> tuple[list[tuple[Log, Mark]], list[Mark]]:
    """Each file, oldest first, with its mark; and the marks to keep though no file has them."""
    plain = {each.path for each in logs if not each.packed}
    is_being_packed = {
        x: x.packed and x.is_rotated and os.path.splitext(x.path)[0] in plain - {x.original}
        for x in logs
    }
    logs = sorted((each for each in logs if not is_being_packed[each]), key=lambda each: each.age)
    found: dict[Log, Mark] = {}
    left = sorted((each for each in old if each.head_size), key=lambda x: (x.misses, -x.offset))
    tests: list[Callable[[Log, Mark], bool]] = [
        lambda log, mark: (
            log.inode == mark.inode and log.packed == mark.packed and log.goes_on_from(mark)
        ),
        lambda log, mark: (
            (not mark.misses or mark.head_size > 64)
            and (log.is_rotated or not mark.packed)
            and log.goes_on_from(mark)
        ),
        # A copy that was made before the last lines that we read, for copytruncate.
        lambda log, mark: log.is_rotated and mark.head_size == _HEAD_SIZE and log.starts_as(mark),
    ]
    for test in tests:
        for log in (each for each in logs if each not in found):
            if mark := next((each for each in left if test(log, each)), None):
                left.remove(mark)
                found[log] = mark
    _say_losses(left, old, bool(found), report)
    copies = [
        x for x in logs if x not in found and any(_is_copy(x, log, found[log]) for log in found)
    ]
    kept = [each._replace(misses=each.misses + 1) for each in left if each.misses < MISSES]
    wanted = [x for x in logs if x not in copies and (x.path not in unnamed or _follows(x, found))]
    return [(log, log.marked(found.get(log))) for log in wanted], kept


def _follows(rotation: Log, found: Collection[Log]) -> bool:
    """Whether it is a file that the cursor was in, or was written after one."""
    return any(x.original == rotation.original and x.age <= rotation.age for x in found)


def _is_copy(new: Log, known: Log, mark: Mark) -> bool:
    """Of a log that has not been truncated yet."""
    is_beside = new.original == known.path == mark.path and known.inode == mark.inode
    return is_beside and new.is_rotated and len(new.head) >= mark.head_size and new.starts_as(mark)


def _say_losses(left: list[Mark], old: list[Mark], found_any: bool, report: ReadReport) -> None:
    lost = [each for each in left if not each.misses and (each.is_live or not each.is_done)]
    if left and not (lost or found_any):  # the live file was empty, and all else has gone too
        lost = [each for each in old if each.is_live and not each.misses]
    for mark in lost:
        report.warn(
            "logs that were rotated away",
            f"{mark.path} was rotated or truncated after line {mark.line + mark.skip:,}, and"
            " what it held is not among these files, so any later lines were missed. Mount the"
            " folder that has its rotations, and keep them for longer than between two runs.",
        )


def new_lines(log: Log, mark: Mark, encoding: str | None) -> Iterator[Part]:
    """Whole lines from the mark's offset. After each part comes the place that it ends at."""
    content = log.content
    if not log.starts_as(mark) or (log.inode != mark.inode and not log.goes_on_from(mark)):
        raise content.error("EAGAIN", "it was rotated while it was being read. Run again")
    decoder, offset = content.decoder(encoding), mark.offset
    if log.head.startswith(WIDE_MARKS) or "16" in (encoding or ""):
        raise content.error("EINVAL", "a cursor cannot follow UTF-16. Read it without one")
    start = max(0, offset - _TAIL_SIZE)
    pieces = Forward(rest_of := log.bytes_from(start, content.report))
    tail, held = pieces.read(offset - start), b""
    if len(tail) == offset - start and _digest(tail) != mark.tail and not log.is_rotated:
        raise content.error("EAGAIN", "it was truncated while it was being read. Run again")
    is_finished = log.is_rotated or bool(log.packed)  # so half a line will never be more
    for piece in chain([pieces.rest()], rest_of, [None]):
        held += piece or b""
        end = len(held) if piece is None and is_finished else held.rfind(b"\n") + 1
        if len(held) - end > MAX_WHOLE_MB << 17:
            raise content.error("EFBIG", "it has a line that is too long for a cursor")
        if end:
            whole, held = held[:end], held[end:]
            offset, tail = offset + end, (tail + whole[-_TAIL_SIZE:])[-_TAIL_SIZE:]
            text = decoder.recode(whole).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield Part(text if text.endswith(b"\n") else text + b"\n", "lines")
            yield Part(b"", "place", {"offset": offset, "tail": _digest(tail)})
    if b"\r" in held.rstrip(b"\r"):
        content.warn(
            "lines held back", "its last lines end in a bare return, so they were held back."
        )
