"""The one way to put a file in place: whole or not at all, and never over one that is unknown."""

import asyncio
import errno
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

from llmbox.system import attributes

_NO_REPLACE = 1  # RENAME_NOREPLACE
_UNSYNCED = 16 << 20  # a sync cannot be stopped, so none may have much to do


class Draft:
    """Written beside `path`, and removed on leaving unless `replace` or `create` has moved it.

    With `folder`, the descriptor of one, `path` is a name in it.
    """

    def __init__(
        self, path: str | Path, mode: int, folder: int | None = None, name: str | None = None
    ) -> None:
        self._path, self._folder = path, folder
        self._draft = os.path.join(os.path.dirname(path), name or draft_name())
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        self.file = open(os.open(self._draft, flags, mode, dir_fd=folder), "wb")  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # on a full disk, it fails as the write did
            self.file.close()
        with suppress(FileNotFoundError):
            os.unlink(self._draft, dir_fd=self._folder)

    def finish(self) -> None:
        """The slow part. Call it first if something must be checked at the last moment."""
        if not self.file.closed:
            self.file.flush()
            os.fsync(self.file.fileno())
            self.file.close()

    def replace(self) -> None:
        self.finish()
        os.replace(self._draft, self._path, src_dir_fd=self._folder, dst_dir_fd=self._folder)

    def create(self) -> None:
        """Raises FileExistsError if the name is taken."""
        self.finish()
        rename_if_free(self._draft, self._path, self._folder, self._folder)


def draft_name() -> str:
    return f".llmbox-{os.urandom(8).hex()}.tmp"


def write_whole(
    path: Path, data: bytes, mode: int, is_new: bool = False, inherits: bool = True
) -> None:
    """With `inherits`, a file that is replaced hands on its attributes, and its own mode."""
    with Draft(path, mode) as draft:
        if inherits and not is_new:
            with suppress(FileNotFoundError), path.open("rb") as old:
                attributes.copy(old.fileno(), draft.file.fileno())
        draft.file.write(data)
        draft.create() if is_new else draft.replace()


async def write_in_steps(file: IO[bytes], pieces: Iterable[bytes]) -> None:
    """It can be cancelled between two pieces. The last few are left to be synced."""
    unsynced = 0
    for number, piece in enumerate(pieces):
        if number:
            await asyncio.sleep(0)
        unsynced += file.write(piece)
        if unsynced >= _UNSYNCED:
            os.fsync(file.fileno())
            unsynced = 0
    file.flush()


def rename_if_free(
    old: str | Path, new: str | Path, old_folder: int | None = None, new_folder: int | None = None
) -> None:
    """Raises FileExistsError. Atomic on Linux's local file systems; elsewhere it looks first."""
    import ctypes

    here = -100  # AT_FDCWD
    if rename := getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None):
        names = old_folder or here, os.fsencode(old), new_folder or here, os.fsencode(new)
        if rename(*names, _NO_REPLACE) == 0:
            return
        if (number := ctypes.get_errno()) not in (errno.EINVAL, errno.ENOSYS):
            raise system_error(number)
    with suppress(FileNotFoundError):
        os.stat(new, dir_fd=new_folder, follow_symlinks=False)
        raise system_error(errno.EEXIST)
    os.rename(old, new, src_dir_fd=old_folder, dst_dir_fd=new_folder)


def sync_folder(path: str | Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def system_error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
