"""What `llmbox undo` needs, put safely on disk before each change is made.

A run that writes gets a folder. In it, `log` has a line of JSON for each step, after a first line
with the format's version, and the numbered files are old contents. undo.py reads them.
"""

import fcntl
import hashlib
import json
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from llmbox.home import data_folder, make_private_folder
from llmbox.sandbox.capability import CallError

VERSION = 1
MAX_MB = 1024  # for all runs together; the oldest make way
_BLOCK = 4096

# {} for nothing, or "kind" and whichever of "mode", "sha256", "size", "mtime", "owner", "target"
# and "copy" are known.
State = dict[str, Any]


def journals() -> list[Path]:
    """Oldest first."""
    return sorted(log.parent for log in data_folder().glob("undo/*/log"))


def state_of(name: str, folder: int | None = None) -> State:
    try:
        found = os.stat(name, dir_fd=folder, follow_symlinks=False)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    if stat.S_ISLNK(found.st_mode):
        return {"kind": "link", "target": os.readlink(name, dir_fd=folder)}
    kept = {"mode": stat.S_IMODE(found.st_mode), "owner": [found.st_uid, found.st_gid]}
    if stat.S_ISDIR(found.st_mode):
        return {"kind": "folder", **kept}
    kind = "file" if stat.S_ISREG(found.st_mode) else "special"
    return {"kind": kind, "size": found.st_size, "mtime": found.st_mtime_ns, **kept}


def sync_folder(path: str | Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Journal:
    """`name` sorts by time, and ends with the run's id."""

    def __init__(self, name: str) -> None:
        self._folder = data_folder() / "undo" / name
        self._log: IO[bytes] | None = None
        self._others: dict[Path, int] = {}
        self._size = self._copies = self._steps = 0

    def keep(self, file: IO[bytes]) -> State:
        """Copy a file's contents. Returns what a State needs to find them again."""
        with self._or_refuse():
            self._make_room(os.fstat(file.fileno()).st_size + _BLOCK)
            self._copies += 1
            path, digest = self._folder / str(self._copies), hashlib.sha256()
            try:
                with open(path, "xb", opener=_private) as copy:
                    while piece := file.read(1 << 20):
                        digest.update(piece)
                        copy.write(piece)
                    copy.flush()
                    os.fsync(copy.fileno())
            except OSError:
                path.unlink(missing_ok=True)
                raise
            sync_folder(self._folder)
            return {"copy": path.name, "sha256": digest.hexdigest()}

    def note(self, **step: object) -> None:
        # The newline comes first, so that a line torn by a full disk cannot spoil the next.
        line = f"\n{json.dumps(step)}".encode()
        with self._or_refuse():
            log = self._make_room(len(line))
            if log.write(line) != len(line):
                raise OSError(0, "the disk is full")
            os.fsync(log.fileno())
        self._steps += 1

    def close(self) -> None:
        if not self._steps:  # or it would pass for the last run that wrote
            shutil.rmtree(self._folder, ignore_errors=True)
        if self._log:
            self._log.close()

    def _make_room(self, size: int) -> IO[bytes]:
        self._log = self._log or self._begin()
        room = (MAX_MB << 20) - self._size - size
        for other in list(self._others) if room >= 0 else []:
            if sum(self._others.values()) <= room:
                break
            with suppress(OSError), locked(other):
                shutil.rmtree(other)
                del self._others[other]
        if sum(self._others.values()) > room:
            raise OSError(0, f"it would pass its limit of {MAX_MB:,} MB")
        self._size += size
        return self._log

    def _begin(self) -> IO[bytes]:
        for other in journals():
            with suppress(OSError):
                self._others[other] = sum(each.stat().st_size + _BLOCK for each in other.iterdir())
        make_private_folder(self._folder)
        log = open(self._folder / "log", "wb", buffering=0, opener=_private)  # noqa: SIM115
        try:
            fcntl.flock(log, fcntl.LOCK_EX)  # while the run lasts, nothing undoes or removes it
            log.write(json.dumps({"version": VERSION}).encode())
            sync_folder(self._folder)
            sync_folder(self._folder.parent)
        except OSError:
            log.close()
            raise
        return log

    @contextmanager
    def _or_refuse(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = (
                "EIO: the change was not made, because it could not be undone: the journal in"
                f" {self._folder.parent} cannot be written ({error.strerror})."
                " LLMBOX_HOME moves it."
            )
            raise CallError("EIO", message) from error


@contextmanager
def locked(folder: Path) -> Iterator[IO[bytes]]:
    """The log. Raises BlockingIOError while its run is still going."""
    with open(folder / "log", "rb") as log:
        fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield log


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
