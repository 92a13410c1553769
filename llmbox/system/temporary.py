"""Private folders in TMPDIR, which do not outlive a killed llmbox for long.

A folder's owner holds a lock on it, which the system drops when that process ends. So a folder
that can be locked was abandoned, and the next run removes it.
"""

import fcntl
import os
from contextlib import ExitStack, suppress
from io import FileIO

_PREFIX = "llmbox-scratch-"


class ScratchFolder:
    def __init__(self) -> None:
        from tempfile import mkdtemp

        while True:  # another run may sweep a new one away before it is locked
            with suppress(FileNotFoundError), ExitStack() as unless_kept:
                self.path = mkdtemp(prefix=_PREFIX)
                self._lock = os.open(self.path, os.O_RDONLY)
                unless_kept.callback(os.close, self._lock)
                with suppress(OSError):  # where there are no locks, nothing is swept either
                    fcntl.flock(self._lock, fcntl.LOCK_EX)
                os.stat(self.path)
                unless_kept.pop_all()
                return

    def remove(self) -> None:
        _remove(self.path)
        os.close(self._lock)


def remove_abandoned() -> None:
    with suppress(OSError):
        parent = next(filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))), "/tmp")
        for name in (each for each in os.listdir(parent) if each.startswith(_PREFIX)):
            with suppress(OSError), ExitStack() as opened:
                path = os.path.join(parent, name)
                lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                opened.callback(os.close, lock)
                if os.fstat(lock).st_uid == os.getuid():
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove(path)


def _remove(path: str) -> None:
    from shutil import rmtree  # slow, and every start imports this file

    rmtree(path, ignore_errors=True)


def unnamed_file() -> FileIO:
    """It vanishes with the last process that has it open."""
    import tempfile

    return tempfile.TemporaryFile(buffering=0)
