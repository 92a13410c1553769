"""Which names inside a mount are hidden, out of reach or never writable."""

import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from wcmatch import glob

from llmbox.capabilities.fs.paths import fold, is_within, names_below, split_pattern
from llmbox.home import data_folder, settings_folder

HIDDEN_BY_DEFAULT = (
    *(".env", ".env.*", ".ssh", ".aws", ".gnupg", ".netrc", ".npmrc", ".pypirc"),
    *(".git-credentials", "id_rsa", "id_ecdsa", "id_ed25519", "*.pem", "*.key"),
)
_SHOWN_BY_DEFAULT = (".env.example",)
_RUN_LATER = (".git", ".envrc")


class Rules:
    def __init__(self, hide: Sequence[str], reveal: Sequence[str]) -> None:
        self._hide = _compile(hide)
        self._reveal = _compile([*reveal, *_SHOWN_BY_DEFAULT])
        self._secret = _compile(HIDDEN_BY_DEFAULT)
        self._private = _resolved([*_process_folders(), settings_folder(), data_folder()])
        self._own_code = _resolved(_code_folders())

    def is_private(self, path: str) -> bool:
        """However wide a mount is, these would give away API keys or earlier conversations."""
        folded = fold(path)
        return any(is_within(folded, folder) for folder in self._private)

    def is_hidden_by_flag(self, path: str, top: str) -> bool:
        return any(map(self._hide.match, _steps(path, top)))

    def is_hidden_by_default(self, path: str, top: str) -> bool:
        """Names from `top` upwards do not count: mounting a hidden name reveals it."""
        secret = filter(self._secret.match, _steps(path, top))
        return not all(map(self._reveal.match, secret)) and not self._reveal.match(fold(path))

    def why_protected(self, path: str) -> str | None:
        folded = fold(path)
        for name in _RUN_LATER:
            if name in folded.split("/"):
                return f"{name} can run code later, outside the sandbox, so it is never writable"
        if any(is_within(folded, folder) for folder in self._own_code):
            return "it is part of the installation that llmbox runs from"
        return None


def _steps(path: str, top: str) -> list[str]:
    """Each folder on the way from `top` down to the path, and the path itself."""
    steps = [fold(top).rstrip("/")]
    for name in names_below(path, top):
        steps.append(f"{steps[-1]}/{fold(name)}")
    return steps[1:]


def _compile(patterns: Iterable[str]) -> re.Pattern[str]:
    """A pattern matches at any depth; one with a slash, from the current folder too."""
    globs = []
    for pattern in (os.path.expanduser(each).rstrip("/") for each in patterns):
        if not pattern.startswith("/"):
            globs.append("/**/" + pattern.removeprefix("./"))
        if "/" in pattern:
            plain, wild = split_pattern(pattern)
            for start in (os.path.abspath(plain), os.path.realpath(plain)):
                globs.append(os.path.join(glob.escape(start), *wild))
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE
    expressions, _ = glob.translate([fold(each) for each in globs], flags=flags, limit=0)
    return re.compile("|".join(expressions) or "(?!)")


def _resolved(folders: Iterable[str | Path]) -> set[str]:
    return {fold(os.path.realpath(folder)) for folder in folders}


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
