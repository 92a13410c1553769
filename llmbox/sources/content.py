"""One file or pipe on its way to a script, a piece at a time."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import AnyStr

from llmbox.errors import CallError
from llmbox.notes import Note, Tally
from llmbox.reader.job import Found, Remote
from llmbox.reader.report import ReadReport
from llmbox.sources import compression
from llmbox.sources.spool import Spool
from llmbox.sources.text import Decoder

PIECE_SIZE = 768 << 10
MAX_WHOLE_MB = 500  # V8's longest string has 536,870,888 characters
MAX_RECORD_MB = 64
_SNIFF_SIZE = 8192
_MAX_EXPANSION, _FREE_GB = 1100, 1  # deflate itself stops at 1,032 to 1
_MAX_GATHERED = 256
_ODD = re.compile(rb"\0+|[\x01-\x06\x0e-\x1a]|\xef\xbf\xbd")
Identity = tuple[object, ...]  # equal for the same bytes, however they were reached
ReadAt = Callable[[int, int, int], tuple[int, bytes]]  # how many bytes it read, and what it gives


class Content:
    """`descriptor` is there if the bytes are those of a file, which can be read at any place."""

    def __init__(
        self, name: str, pieces: Iterable[bytes], size: int | None, report: ReadReport
    ) -> None:
        self.name = name
        self.size = size
        self.report = report
        self.descriptor: int | None = None
        self.mtime: float | None = None
        self.found: Found = "named"
        self.inner = ""  # the path or glob that is wanted, if this is an archive
        self.companions: dict[str, int] = {}  # a database's other files, by their endings
        self.table = 0  # which of a query's tables it is for
        self.remote: Remote | None = None
        self.identity: Identity | None = None
        self.reopen: Callable[[ReadReport], Iterable[bytes]] = lambda _: pieces
        self.new_file: Callable[[], int | None] = lambda: None  # for a spool
        self.spool: Spool | None = None
        self.is_quiet = False  # one warning has said it all
        self._unpacked: Iterator[bytes] | None = None
        self.is_packed = False  # known once `unpacked` has begun
        self.read_at: ReadAt = _read_at  # for a file: it can be replaced on the way
        self._pieces = pieces
        report.begin(name, size)

    def warn(self, topic: str, text: str) -> None:
        self._say(Note(text, "doubt", topic))

    def remark(self, topic: str, text: str) -> None:
        self._say(Note(text, "remark", topic))

    def tell(self, tally: Tally, is_end: bool = True) -> None:
        for note in tally.take(is_end):
            self._say(note)

    def _say(self, note: Note) -> None:
        if not self.is_quiet:
            self.report.add(note._replace(text=f"{self.name}: {note.text}"))

    def error(self, code: str, reason: str, **properties: object) -> CallError:
        return CallError(code, f"{code}: '{self.name}': {reason}", path=self.name, **properties)

    def raw(self) -> Iterator[bytes]:
        return iter(self._pieces)

    def unpacked(self) -> Iterator[bytes]:
        self._unpacked = self._unpacked or self._unpack()
        return self._unpacked

    def head(self, size: int) -> bytes:
        """At least that much of what `unpacked` will give, if there is as much."""
        head, self._unpacked = peek(self.unpacked(), b"", size)
        return head

    def sample(self, size: int, encoding: str | None) -> str:
        """Its first so many bytes as text, which does not use them up."""
        return Decoder(encoding).decode(self.head(size)[:size])

    def again(self) -> "Content":
        """The same bytes from their start, with no notes and no count in the receipt."""
        copy = Content(self.name, self.reopen(report := ReadReport()), self.size, report)
        copy.reopen, copy.new_file, copy.inner = self.reopen, self.new_file, self.inner
        copy.descriptor, copy.companions, copy.mtime = self.descriptor, self.companions, self.mtime
        copy.remote = self.remote
        return copy

    def settle(self) -> int:
        """A descriptor for reading the unpacked bytes at any place.

        What is piped, compressed or in an archive is copied to a spool, and read from there on.
        """
        self.head(1)
        if self.descriptor is not None and not self.is_packed:
            return self.descriptor
        room = room_for(self.size)
        self.spool = spool = Spool(f"unpacking {self.name}", self.new_file())
        try:
            for piece in self.unpacked():
                spool.add(piece)
                if len(spool) > room:
                    raise self.too_expansive()
        finally:  # what comes before any damage can still be read
            self.descriptor, self.size, self.is_packed = spool.descriptor, len(spool), False
            self.reopen = lambda _: spool.pieces(PIECE_SIZE)
            self._unpacked = iter(self.reopen(self.report))
        return spool.descriptor

    def too_expansive(self) -> CallError:
        limit = f"{_FREE_GB} GB, and {_MAX_EXPANSION:,} times its size"
        return self.error("E2BIG", f"it unpacks to over {limit}, as a bomb would")

    def _unpack(self) -> Iterator[bytes]:
        head, pieces = peek(self.raw(), b"", compression.SIGNATURE_SIZE)
        self.is_packed = bool(kind := compression.format_of(head))
        return self._decompressed(kind, pieces) if kind else pieces

    def _decompressed(self, kind: str, pieces: Iterator[bytes]) -> Iterator[bytes]:
        try:
            yield from compression.unpack(kind, pieces, PIECE_SIZE)
        except compression.DamageError as error:
            raise self.error("EBADMSG", f"{error}, so it was not read to its end") from error

    def decoder(self, encoding: str | None) -> Decoder:
        def on_loss(decoder: Decoder) -> None:
            self.report.warn("bytes that are not valid text", decoder.warning(self.name))

        return Decoder(encoding, on_loss)

    def decode(self, pieces: Iterable[bytes], encoding: str | None) -> Iterator[str]:
        decoder = self.decoder(encoding)
        for piece in chain(pieces, [None]):
            if text := decoder.decode(piece or b"", final=piece is None):
                yield text

    def utf8(self, pieces: Iterable[bytes], encoding: str | None) -> Iterator[bytes]:
        decoder = self.decoder(encoding)
        for piece in chain(pieces, [None]):
            if text := decoder.recode(piece or b"", final=piece is None):
                yield text

    def whole(self, encoding: str | None, instead: str) -> Iterator[bytes]:
        """For one string. `instead` names the function that has no limit."""
        sent = 0
        for piece in self.utf8(self.unpacked(), encoding):
            sent += len(piece) if piece.isascii() else len(piece.decode())
            if max(self.size or 0, sent) > MAX_WHOLE_MB << 20:
                raise too_large(self.name, "string", instead)
            yield piece


def room_for(size: int | None) -> int:
    """The most that a file of that size may unpack to."""
    return max(_FREE_GB << 30, _MAX_EXPANSION * (size or 1 << 40))


def _read_at(descriptor: int, at: int, most: int) -> tuple[int, bytes]:
    piece = os.pread(descriptor, min(most, PIECE_SIZE), at)
    return len(piece), piece


def peek(pieces: Iterator[AnyStr], head: AnyStr, size: int) -> tuple[AnyStr, Iterator[AnyStr]]:
    """A start of at least that size, and all the pieces again. `head` is given empty."""
    taken, count = [], 0
    while count < size and (piece := next(pieces, None)) is not None:
        taken.append(piece)
        count += len(piece)
    head = taken[0] if len(taken) == 1 else head.join(taken)
    return head, chain([head], pieces)


def too_large(name: str, what: str, instead: str) -> CallError:
    reason = f"too large for one {what} (over {MAX_WHOLE_MB} MB). Loop over {instead} instead"
    return CallError("EFBIG", f"EFBIG: '{name}': {reason}", path=name)


def is_binary(head: bytes) -> bool:
    """Of UTF-8. A crash or a truncation leaves runs of NULs in a log, which is still text."""
    start = head.lstrip(b"\0")[:_SNIFF_SIZE]
    if b"\0" not in start:
        return False
    return len(_ODD.findall(start)) > max(4, len(start.replace(b"\0", b"")) // 20)


def gathered(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Joins small pieces, since each costs a message. What came before a failure is not lost."""
    held: list[bytes] = []
    size = 0
    try:
        for piece in pieces:
            held.append(piece)
            size += len(piece)
            if size > PIECE_SIZE // 2 or len(held) > _MAX_GATHERED:
                whole, held, size = b"".join(held), [], 0
                yield whole
    except CallError:
        yield b"".join(held)
        raise
    yield b"".join(held)
