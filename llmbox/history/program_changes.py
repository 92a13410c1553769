"""Notes that a run's programs changed files, so that `llmbox undo` does not pass over that run.

A program's writes are not journalled. Such a run gets a file in `programs/`, in the data folder,
which is named as a journal is. It holds the first few paths, as JSON. It is
made before a program starts, since llmbox may be killed before it sees what was written.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from llmbox.config.folders import data_folder, make_private_folder
from llmbox.system.drafts import write_whole

_MAX_PATHS = 10
_MAX_KEPT = 100  # runs


class Changed(NamedTuple):
    name: str  # it sorts by time, and ends with the run's id
    paths: list[str]  # none, if llmbox did not live to see them

    @property
    def run(self) -> str:
        return self.name.rpartition("-")[2]


class ProgramChanges:
    def __init__(self, run_name: str) -> None:
        self._file = data_folder() / "programs" / run_name
        self._paths: dict[str, None] = {}

    def expect(self) -> None:
        """Before a program starts that may write."""
        if not self._file.exists():
            self._save()

    def add(self, path: str) -> None:
        if len(self._paths) < _MAX_PATHS and path not in self._paths:
            self._paths[path] = None
            self._save()

    def close(self) -> None:
        with suppress(OSError):
            if not self._paths:
                self._file.unlink()
            for old in _files()[:-_MAX_KEPT]:
                old.unlink()

    def _save(self) -> None:
        with suppress(OSError):  # the history will say what is wrong with the folder
            make_private_folder(self._file.parent)
            write_whole(self._file, json.dumps([*self._paths]).encode(), 0o600)


def recorded() -> list[Changed]:
    """Oldest first."""
    return [Changed(each.name, _paths_in(each)) for each in _files()]


def _files() -> list[Path]:
    return sorted(data_folder().glob("programs/[0-9]*"))


def _paths_in(file: Path) -> list[str]:
    with suppress(OSError, ValueError, TypeError):
        return [*map(str, json.loads(file.read_bytes()))]
    return []
