"""Which names inside a mount are hidden, out of reach or never writable."""

import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from llmbox.config.folders import data_folder, settings_folder
from llmbox.errors import UsageError
from llmbox.sources import globs
from llmbox.sources.mounts.paths import fold, names_below, normal
from llmbox.sources.mounts.secret_files import is_secret

_MAX_ALTERNATIVES = 100_000
_RUN_LATER = (".git", ".envrc")


class Rules:
    def __init__(self, hide: Sequence[str], reveal: Sequence[str], folder: str = "/") -> None:
        self._hide = _Patterns(hide, folder)
        self._reveal = _Patterns(reveal, folder)
        self._reveals = bool(reveal)
        self._private = _resolved([*_process_folders(), settings_folder(), data_folder()])
        self._own_code = _resolved(_code_folders())

    def is_private(self, path: str) -> bool:
        """However wide a mount is, these would give away API keys or earlier conversations."""
        return f"{fold(path)}/".startswith(self._private)

    def may_hide(self, path: str) -> bool:
        """A quick first test, for a file whose folder is visible."""
        folded = fold(path)
        return self._hide.has_paths or self._hide.match(folded) or is_secret(folded)

    def has_secret_name(self, path: str) -> bool:
        return any(map(is_secret, _steps(fold(path), "/")))

    def is_hidden_by_flag(self, path: str, top: str) -> bool:
        return any(map(self._hide.match, _steps(fold(path), top)))

    def is_hidden_by_default(self, path: str, top: str) -> bool:
        """Names from `top` upwards do not count: mounting a hidden name reveals it."""
        secret = filter(is_secret, _steps(fold(path), top))
        return not all(map(self._reveal.match, secret)) and not self._reveal.match(fold(path))

    def is_revealed(self, path: str) -> bool:
        return self._reveals and self.has_secret_name(path)

    def why_protected(self, path: str) -> str | None:
        folded = fold(path)
        for name in _RUN_LATER:
            if name in folded.split("/"):
                return f"{name} can run code later, outside the sandbox, so it is never writable"
        if f"{folded}/".startswith(self._own_code):
            return "it is part of the installation that llmbox runs from"
        return None


def _steps(folded: str, top: str) -> list[str]:
    """Each folder on the way from the path up to `top`, and the path itself."""
    steps, floor = [], len(fold(top))
    while len(folded) > floor:
        steps.append(folded)
        folded = folded.rpartition("/")[0]
    return steps


class _Patterns:
    """A pattern matches at any depth; one with a slash, from the current folder too."""

    def __init__(self, patterns: Iterable[str], folder: str) -> None:
        names: list[str] = []
        self._paths: list[globs.Glob] = []
        for given in patterns:
            try:
                for pattern in globs.alternatives(os.path.expanduser(given), _MAX_ALTERNATIVES):
                    if "/" in (pattern := pattern.rstrip("/")):
                        self._paths += map(globs.Glob, _anchorings(pattern, folder))
                    else:
                        names.append(fold(pattern))
            except ValueError as error:
                raise UsageError(f"The pattern {given[:80]!r} cannot be used: {error}.") from None
        self.has_paths = bool(self._paths)
        self._names = globs.any_name(names)

    def match(self, folded: str) -> bool:
        if self._names.match(folded.rpartition("/")[2]):
            return True
        return self.has_paths and any(each.matches(names_below(folded, "")) for each in self._paths)


def _anchorings(pattern: str, folder: str) -> Iterator[list[str]]:
    if not pattern.startswith("/"):
        yield [globs.ANY_DEPTH, *names_below(fold(pattern.removeprefix("./")), "")]
    plain, wild = globs.split(pattern)
    start = os.path.join(folder, plain)
    for each in {normal(start), os.path.realpath(start)}:
        yield [*map(globs.escape, names_below(fold(each), "")), *map(fold, wild)]


def _resolved(folders: Iterable[str | Path]) -> tuple[str, ...]:
    return tuple(fold(os.path.realpath(folder)).rstrip("/") + "/" for folder in folders)


def _process_folders() -> list[str]:
    folders = ["/proc", "/dev/fd"]
    with suppress(OSError):  # a container often has the host's under another name
        rows = map(bytes.split, Path("/proc/self/mounts").read_bytes().splitlines())
        folders += [os.fsdecode(row[1]) for row in rows if row[2] == b"proc"]
    return folders


def _code_folders() -> list[str | Path]:
    """What the next worker, or a late import, would load."""
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    virtual_environment = [sys.prefix] if sys.prefix != sys.base_prefix else []
    packages = [Path(__file__).parents[2], Path(__file__).resolve().parents[2]]
    return [*packages, sys.executable, *libraries, *virtual_environment]
