"""Opens each mount once, for as long as a session lasts."""

import os
import stat
from contextlib import ExitStack, suppress
from dataclasses import replace

from llmbox.errors import UsageError
from llmbox.sources import globs
from llmbox.sources.mounts.mounts import PASS_THROUGH, Mount
from llmbox.sources.mounts.paths import normal
from llmbox.sources.mounts.rules import Rules
from llmbox.sources.mounts.spec import MountSpec, matches


class OpenMounts:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._open: dict[str, Mount] = {}
        self._folders: dict[str, int] = {}
        self._descriptors = ExitStack()

    def close(self) -> None:
        self._descriptors.close()

    def get(self, spec: MountSpec, rules: Rules) -> list[Mount]:
        """One mount, or for a glob one for each match. A glob never reveals a hidden file."""
        if not (pattern := spec.pattern(self._folder)):
            return [
                replace(self._current(spec.path, rules), writable=spec.writable, given=spec.path)
            ]
        top = globs.split(pattern)[0]

        def is_hidden(path: str) -> bool:
            real = os.path.realpath(path)
            is_secret = rules.is_hidden_by_default(path, top) or (
                real != path and rules.is_hidden_by_default(real, os.path.commonpath([real, top]))
            )
            return is_secret or rules.is_private(real)

        if not (found := [each for each in matches(pattern) if not is_hidden(each)]):
            raise UsageError(f"Cannot mount '{spec.path}': no visible file or folder matches it.")
        opened = (self._current(each, rules) for each in found)
        return [
            replace(x, writable=spec.writable, given=spec.path, pattern=pattern) for x in opened
        ]

    def _current(self, named: str, rules: Rules) -> Mount:
        """One that was replaced since the last run is opened again, not read as it used to be."""
        if not ((mount := self._open.get(named)) and _is_current(mount)):
            mount = self._open[named] = self._opened(os.path.expanduser(named), rules)
        return mount

    def _descriptor(self, folder: str) -> int:
        """The files of one folder share it."""
        known = self._folders.get(folder)
        if known is None or not os.path.samestat(os.stat(folder), os.fstat(known)):
            known = self._folders[folder] = os.open(folder, PASS_THROUGH)
            self._descriptors.callback(os.close, known)
        return known

    def _opened(self, named: str, rules: Rules) -> Mount:
        anchored = named and os.path.join(self._folder, named)
        try:
            kind = os.stat(anchored).st_mode
            real, is_file = os.path.realpath(anchored), stat.S_ISREG(kind)
            if not is_file and not stat.S_ISDIR(kind):
                raise UsageError(f"Cannot mount {named}: it is not a folder or a regular file.")
            if rules.is_private(real):
                raise UsageError(f"Cannot mount {named}: it holds API keys or llmbox's own files.")
            descriptor = self._descriptor(os.path.dirname(real) if is_file else real)
        except OSError as error:
            hint = " The only modes are :ro and :rw." if ":" in named else ""
            raise UsageError(f"Cannot mount '{named}': {error.strerror}.{hint}") from error
        path = normal(anchored)
        if os.path.realpath(path) != real:  # ".." after a link
            path = real
        return Mount(path, real, False, is_file, descriptor)


def _is_current(mount: Mount) -> bool:
    with suppress(OSError):
        is_same = os.path.samestat(os.stat(mount.folder), os.fstat(mount.descriptor))
        kept_kind = os.path.isfile(mount.real) == mount.is_file
        return is_same and kept_kind and os.path.realpath(mount.path) == mount.real
    return False
