"""A SQLite table's rows, as of one moment, from descriptors that can only read.

The standard sqlite3 wants a path. apsw lets us be its file system, which leaves the locking to us:
https://sqlite.org/walformat.html#locking_matrix
"""

import fcntl
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice
from typing import Any

import apsw

from llmbox.formats.parts import Names, Piece, TableOptions, Values, batches
from llmbox.reader.ranges import require
from llmbox.sources.content import Content

_PENDING, _RESERVED, _SHARED = (1 << 30, 1), ((1 << 30) + 1, 1), ((1 << 30) + 2, 510)
# Of the -shm file. The first holds off checkpoints, and the last a fresh start of the -wal.
_READ_MARKS = [(123, 1), (127, 1)]
_WAL_HEADER = 32
_WAIT_SECONDS = 5
_MAX_NAMED = 40
_TABLES = """select name from sqlite_schema
    where type in ('table', 'view') and name not like 'sqlite\\_%' escape '\\' order by name"""
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=bytes.hex).encode


def rows(content: Content, options: TableOptions) -> Iterator[Piece]:
    with _opened(content) as connection:
        name = _choose(content, [name for (name,) in connection.execute(_TABLES)], options.sheet)
        query = "select name from pragma_table_xinfo(?) where hidden != 1"
        yield Names(columns := [each for (each,) in connection.execute(query, [name])])
        found = _values(content, connection, name, columns)
        groups = iter(lambda: _encode([*islice(found, 100)])[1:-1], "")
        for batch in batches((each, len(each)) for each in groups):
            yield Values(f"[{','.join(batch)}]".encode())


def _values(
    content: Content, connection: apsw.Connection, table: str, columns: list[str]
) -> Iterator[Sequence[Any]]:
    """From the first text that is not UTF-8, texts are taken as bytes and decoded here."""
    done = 0
    with suppress(UnicodeDecodeError):
        for row in connection.execute(f"select * from {_quoted(table)}"):
            yield row
            done += 1
        return
    content.warn(
        "bytes that are not valid text",
        f"row {done + 1:,} has text that is not UTF-8, shown as U+FFFD.",
    )
    cells = (
        f"typeof({x}) = 'text', iif(typeof({x}) = 'text', cast({x} as blob), {x})"
        for x in map(_quoted, columns)
    )
    for row in connection.execute(
        f"select {', '.join(cells)} from {_quoted(table)} limit -1 offset {done}"
    ):
        yield [
            x.decode(errors="replace") if is_text else x
            for is_text, x in zip(row[::2], row[1::2], strict=True)
        ]


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _choose(content: Content, names: list[str], wanted: str | None) -> str:
    fitting = [each for each in names if wanted is None or each.lower() == wanted.lower()]
    if len(fitting) == 1:
        return fitting[0]
    if not names:
        raise content.error("ENOENT", "it is a SQLite database with no tables")
    fault = "it has several tables" if wanted is None else f"it has no table {wanted!r}"
    some = ", ".join(names[:_MAX_NAMED]) + " and more" * (len(names) > _MAX_NAMED)
    example = f"{os.path.basename(content.name)}/{names[0]}"
    raise content.error("ENOENT", f"{fault}. Name one of {some}, as in '{example}'")


@contextmanager
def _opened(content: Content) -> Iterator[apsw.Connection]:
    with ExitStack() as stack:
        files: dict[str, int | bytes] = {}
        require(descriptor := content.settle(), 0, content.size or 0)
        if content.spool is not None:
            files[""] = descriptor
            if content.spool[18:19] == b"\2":
                advice = "If it was copied while in use, unpack it together with its -wal file."
                content.warn("databases without their log", f"no -wal file was read. {advice}")
        else:
            files = {"": descriptor, **content.companions}
            stack.enter_context(_kept_still(content, descriptor))
            content.report.read_up_to(content.name, content.size or 0)
        system = _FileSystem(files)
        stack.callback(system.unregister)
        try:
            connection = apsw.Connection("/db", apsw.SQLITE_OPEN_READONLY, system.name)
            with closing(connection):
                # So the index of the -wal file is built in memory, and not in the -shm file.
                connection.execute(
                    "pragma locking_mode = exclusive; pragma temp_store = memory"
                ).fetchall()
                connection.execute("pragma trusted_schema = off")
                yield connection
        except (apsw.Error, UnicodeDecodeError) as error:
            raise content.error("EBADMSG", f"SQLite cannot read it: {error}") from error


@contextmanager
def _kept_still(content: Content, descriptor: int) -> Iterator[None]:
    """Takes the locks that SQLite's own readers take. Writers in WAL mode go on unhindered."""
    wal, shm, journal = map(content.companions.get, ("-wal", "-shm", "-journal"))

    def state() -> tuple[int, int, bytes]:
        status = os.fstat(descriptor)
        return status.st_mtime_ns, status.st_size, os.pread(wal, _WAL_HEADER, 0) if wal else b""

    with ExitStack() as locks:
        with _locked(content, descriptor, _PENDING):
            locks.enter_context(_locked(content, descriptor, _SHARED))
        for mark in _READ_MARKS if shm else ():
            locks.enter_context(_locked(content, shm or 0, mark))
        if journal and _is_abandoned(journal, descriptor):
            reason = "a writer crashed in mid-change. Open it once with sqlite3, which repairs it"
            raise content.error("EBADMSG", reason)
        if wal and shm:
            _await_fresh_start(wal, shm)
        before = state()
        try:
            yield
        finally:  # a writer that came later has files of its own, which we have not locked
            after = state()
            if after[:2] != before[:2] or not after[2].startswith(before[2]):
                raise content.error("EBUSY", "it changed while it was being read. Try again")


def _is_abandoned(journal: int, descriptor: int) -> bool:
    def is_in_force() -> bool:
        return os.fstat(journal).st_nlink > 0 and any(os.pread(journal, 1, 0))

    if not (is_in_force() and _lock(descriptor, _RESERVED)):
        return False
    try:
        return is_in_force()
    finally:
        _lock(descriptor, _RESERVED, fcntl.LOCK_UN)


def _await_fresh_start(wal: int, shm: int) -> None:
    """A writer may have begun one just before we locked: the -shm file gets the new salt first."""
    deadline = time.monotonic() + 1  # after a crash, the two may never agree
    while os.pread(wal, 8, 16) not in (b"", os.pread(shm, 8, 32)) and time.monotonic() < deadline:
        time.sleep(0.001)


@contextmanager
def _locked(content: Content, descriptor: int, span: tuple[int, int]) -> Iterator[None]:
    deadline = time.monotonic() + _WAIT_SECONDS
    while not _lock(descriptor, span):
        if time.monotonic() > deadline:
            raise content.error("EBUSY", f"a writer has kept it locked for {_WAIT_SECONDS} s")
        time.sleep(0.002)
    try:
        yield
    finally:
        _lock(descriptor, span, fcntl.LOCK_UN)


def _lock(descriptor: int, span: tuple[int, int], how: int = fcntl.LOCK_SH | fcntl.LOCK_NB) -> bool:
    try:
        fcntl.lockf(descriptor, how, span[1], span[0])
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # a file system without locks
        pass
    return True


class _FileSystem(apsw.VFS):
    def __init__(self, files: dict[str, int | bytes]) -> None:
        self.name = f"llmbox-{id(self)}"
        self._files = {"/db": files[""], "/db-wal": files.get("-wal", b"")}
        super().__init__(self.name, "")

    def xFullPathname(self, name: str) -> str:
        return name

    def xAccess(self, pathname: str, flags: int) -> bool:
        return pathname in self._files and _File(self._files[pathname]).xFileSize() > 0

    def xOpen(self, name: Any, flags: list[int]) -> Any:
        path = name.filename() if isinstance(name, apsw.URIFilename) else name
        flags[1] = apsw.SQLITE_OPEN_READONLY
        return _File(self._files[path])

    def xDelete(self, filename: str, syncdir: bool) -> None:
        pass


class _File:
    def __init__(self, source: int | bytes) -> None:
        self._source = source

    def xRead(self, amount: int, offset: int) -> bytes:
        if isinstance(self._source, bytes):
            return self._source[offset : offset + amount]
        return os.pread(self._source, amount, offset)

    def xFileSize(self) -> int:
        source = self._source
        return len(source) if isinstance(source, bytes) else os.fstat(source).st_size

    def xWrite(self, *_: object) -> None:
        raise apsw.ReadOnlyError

    def _nothing(self, *_: object) -> bool:
        return False

    xTruncate = xWrite
    xClose = xLock = xUnlock = xSync = xFileControl = xCheckReservedLock = _nothing
    xSectorSize = xDeviceCharacteristics = _nothing
