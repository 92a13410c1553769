"""The index of a zip or a tar file. It is kept, so that opening a member costs only that member."""

import calendar
import copy
import stat
import tarfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, NamedTuple

from llmbox.errors import CallError
from llmbox.sources import globs
from llmbox.sources.content import PIECE_SIZE, Content, Identity
from llmbox.sources.globs import names_in
from llmbox.sources.seekable import view
from llmbox.sources.spool import Spool

MAX_MEMBERS = 100_000
_MAX_KEPT = 64  # indexes
_DOCUMENT_PARTS = {"[Content_Types].xml", "mimetype", "Index/Document.iwa"}  # of office suites


class Stored(NamedTuple):
    name: str
    kind: str  # "file", "folder" or "link"
    size: int
    mtime: float
    place: int  # of its bytes in the archive, which a hard link shares with its target
    target: str  # its own name, or that of the member that it is a hard link to
    open: Callable[[IO[bytes]], IO[bytes] | None]  # given the archive


class Index(NamedTuple):
    members: dict[str, Stored]  # by path, in natural order. Of two with one name, the later counts
    size: int  # of them all, unpacked
    stored_size: int  # of the archive
    damage: CallError | None  # which follows those members
    spool: Spool | None  # if the archive itself had to be unpacked or copied

    def pieces(self, archive: Content, member: Stored) -> Iterator[bytes]:
        descriptor = archive.descriptor if self.spool is None else self.spool.descriptor
        assert descriptor is not None
        with _damage(archive):
            file = member.open(view(descriptor))
            while file and (piece := file.read(PIECE_SIZE)):
                yield piece


_kept: dict[Identity, Index] = {}  # the least recently used first
_keeping = threading.Lock()


def is_indexed(content: Content) -> bool:
    return content.identity in _kept


def index_of(content: Content) -> Index | None:
    """None if it is a document that only happens to be a zip file."""
    index = _kept.get(content.identity) if content.identity else None
    index = index or _indexed(content)
    if index and content.identity:
        with _keeping:
            _kept.pop(content.identity, None)
            while (
                len(_kept) >= _MAX_KEPT or sum(len(x.members) for x in _kept.values()) > MAX_MEMBERS
            ):
                del _kept[next(iter(_kept))]
            _kept[content.identity] = index
    return index


def _indexed(content: Content) -> Index | None:
    found: dict[str, Stored] = {}
    stored_size, damage, is_zip = content.size, None, content.head(4).startswith(b"PK")
    try:
        content.settle()
    except CallError as error:
        if error.code != "EBADMSG":
            raise
        damage = error
    try:
        with _damage(content):
            file = view(content.settle())
            if (members := _zip(content, file) if is_zip else _tar(content, file)) is None:
                return None
            for member in members:
                found["/".join(names_in(member.name))] = member
    except CallError as error:
        if error.code != "EBADMSG":
            raise
        damage = damage or error
    ordered = {path: found[path] for path in sorted(found, key=globs.natural)}
    size = sum(each.size for each in found.values())
    return Index(ordered, size, stored_size or 0, damage, content.spool)


def _zip(content: Content, file: IO[bytes]) -> Iterator[Stored] | None:
    archive = zipfile.ZipFile(file)
    _require_few(content, len(archive.infolist()))
    if _DOCUMENT_PARTS.intersection(archive.namelist()):
        return None

    def opened(info: zipfile.ZipInfo, file: IO[bytes]) -> IO[bytes]:
        own = copy.copy(archive)
        own.fp = file
        return own.open(info)

    def described(info: zipfile.ZipInfo) -> Stored:
        kind = "link" if stat.S_ISLNK(info.external_attr >> 16) else "file"
        name, mtime = info.filename.replace("\\", "/"), 0
        with suppress(ValueError):
            mtime = calendar.timegm(info.date_time)
        kind = "folder" if name.endswith("/") else kind
        return Stored(
            name, kind, info.file_size, mtime, info.header_offset, name, partial(opened, info)
        )

    return map(described, archive.infolist())


def _tar(content: Content, file: IO[bytes]) -> Iterator[Stored]:
    has_ended = False

    class Header(tarfile.TarInfo):
        """Left alone, tarfile takes a bad header for the archive's end."""

        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
            nonlocal has_ended
            try:
                header, has_ended = super().fromtarfile(archive), False
                return header
            except tarfile.HeaderError as error:
                has_ended |= str(error) == "end of file header"
                if not has_ended:
                    raise ValueError(error) from None
                raise

    def opened(info: tarfile.TarInfo, file: IO[bytes]) -> IO[bytes] | None:
        own = copy.copy(archive)
        own.fileobj = file
        return own.extractfile(info)

    archive = tarfile.TarFile(
        fileobj=file, tarinfo=Header, ignore_zeros=True, errors="replace", encoding="utf-8"
    )
    earlier: dict[tuple[str, ...], tarfile.TarInfo] = {}
    for count, info in enumerate(archive, 1):
        _require_few(content, count)
        real = earlier.get(tuple(names_in(info.linkname)), info) if info.islnk() else info
        earlier[tuple(names_in(info.name))] = real
        kind = "file" if real.isreg() else "folder" if real.isdir() else "link"
        yield Stored(
            info.name, kind, real.size, info.mtime, real.offset, real.name, partial(opened, real)
        )


def _require_few(content: Content, count: int) -> None:
    if count > MAX_MEMBERS:
        raise content.error("E2BIG", f"it has over {MAX_MEMBERS:,} members. Unpack it first")


@contextmanager
def _damage(content: Content) -> Iterator[None]:
    try:
        yield
    except (CallError, MemoryError):
        raise
    except Exception as error:  # each format and compression has classes of its own
        reason = (
            "it is encrypted"
            if "password" in str(error)
            else f"it is a damaged archive or xlsx ({error})"
        )
        raise content.error("EBADMSG", f"{reason}, so it was not read to its end") from error
