"""The system calls on a checked place. All start from its mount's descriptor and follow no link."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from typing import Self

from llmbox.errors import CallError
from llmbox.sources.mounts.mounts import PASS_THROUGH, Mount, PathRefusal, Place
from llmbox.sources.mounts.paths import is_within, names_below
from llmbox.system.drafts import system_error


@contextmanager
def node_errors(path: str) -> Iterator[None]:
    """Reports the system's errors as Node does."""
    try:
        yield
    except OSError as error:
        raise node_error(path, error) from error


def node_error(path: str, error: OSError) -> CallError:
    code = errno.errorcode.get(error.errno or errno.EIO, "EIO")
    reason = (error.strerror or str(error)).lower()
    return CallError(code, f"{code}: {reason}, '{path}'", path=path)


class Walker:
    """Goes to places a folder at a time, on from the last one if it can, and follows no link."""

    def __init__(self) -> None:
        self._at: tuple[Mount, str, int] | None = None  # a real folder, and its descriptor

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._move(None)

    def parent_of(self, place: Place) -> tuple[int, str]:
        """A descriptor of the folder that holds the place, and the place's name in it."""
        if place.real == place.mount.folder:
            return self._enter(place.mount, place.real), "."
        folder, _, name = place.real.rpartition("/")
        return self._enter(place.mount, folder or "/"), name

    def open_file(self, place: Place) -> int:
        return _open_regular(place, *self.parent_of(place))

    def scan(self, place: Place) -> Iterator[os.DirEntry[str]]:
        folder = self._enter(place.mount, place.real)
        descriptor = os.open(".", os.O_RDONLY | os.O_DIRECTORY, dir_fd=folder)
        try:
            with os.scandir(descriptor) as entries:
                yield from entries
        finally:
            os.close(descriptor)

    def _enter(self, mount: Mount, real: str) -> int:
        if self._at and self._at[0] is mount and self._at[1] == real:
            return self._at[2]
        if not (self._at and self._at[0] is mount and is_within(real, self._at[1])):
            self._move((mount, mount.folder, os.dup(mount.descriptor)))
        assert self._at
        for name in names_below(real, self._at[1]):
            inner = os.open(name, PASS_THROUGH | os.O_NOFOLLOW, dir_fd=self._at[2])
            self._move((mount, os.path.join(self._at[1], name), inner))
        return self._at[2]

    def _move(self, to: tuple[Mount, str, int] | None) -> None:
        if self._at:
            os.close(self._at[2])
        self._at = to


@contextmanager
def parent_of(place: Place) -> Iterator[tuple[int, str]]:
    with Walker() as walker:
        yield walker.parent_of(place)


def status(place: Place) -> os.stat_result:
    with parent_of(place) as (folder, name):
        return _status(folder, name)


def open_file(place: Place) -> FileIO:
    with parent_of(place) as (folder, name):
        return FileIO(_open_regular(place, folder, name))


def _open_regular(place: Place, folder: int, name: str) -> int:
    # Before, because even opening a device can do something; after, because of a swap.
    _require_regular(place, _status(folder, name))
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
    descriptor = os.open(name, flags, dir_fd=folder)
    try:
        _require_regular(place, os.fstat(descriptor))
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def open_path(place: Place) -> int:
    """A descriptor that only names a file or folder. Linux alone has them."""
    with parent_of(place) as (folder, name):
        descriptor = os.open(name, PASS_THROUGH & ~os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
    if stat.S_IFMT(os.fstat(descriptor).st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
        os.close(descriptor)
        raise system_error(errno.ELOOP)
    return descriptor


@contextmanager
def open_folder(place: Place) -> Iterator[int]:
    with parent_of(place) as (folder, name):
        descriptor = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def scan(place: Place) -> Iterator[os.DirEntry[str]]:
    with Walker() as walker:
        yield from walker.scan(place)


def append(place: Place, data: bytes) -> None:
    """In place. If it cannot be finished, the file is cut back to what it was."""
    with parent_of(place) as (folder, name):
        flags = os.O_WRONLY | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
        descriptor = os.open(name, flags, dir_fd=folder)
    with FileIO(descriptor, "a") as file:
        _require_regular(place, old := os.fstat(descriptor))
        if old.st_nlink > 1:
            raise PathRefusal(place.path, "it has another hard link, perhaps outside; use fs.write")
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError:
            if os.fstat(descriptor).st_size == old.st_size + len(data) - len(rest):  # all ours
                file.truncate(old.st_size)
            raise


def require_exists(place: Place) -> None:
    with parent_of(place) as (folder, name):
        os.stat(name, dir_fd=folder, follow_symlinks=False)


def require_writable(place: Place) -> None:
    with suppress(FileNotFoundError), parent_of(place) as (folder, name):
        _require_regular(place, _status(folder, name))
        if not os.access(name, os.W_OK, dir_fd=folder):  # a rename would not ask
            raise system_error(errno.EACCES)


def _status(folder: int, name: str) -> os.stat_result:
    found = os.stat(name, dir_fd=folder, follow_symlinks=False)
    if stat.S_ISLNK(found.st_mode):
        raise system_error(errno.ELOOP)
    return found


def _require_regular(place: Place, found: os.stat_result) -> None:
    if stat.S_ISDIR(found.st_mode):
        raise system_error(errno.EISDIR)
    if not stat.S_ISREG(found.st_mode):
        raise PathRefusal(place.path, "it is a pipe, socket or device, not a regular file")
