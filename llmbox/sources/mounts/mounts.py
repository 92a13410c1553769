"""Decides where a script's path leads, and whether it may go there.

The decision is made on names. disk.py then follows the resolved names from the mount's own
descriptor without following any link, so a link swapped in between leads nowhere.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from llmbox.errors import CallError
from llmbox.sandbox.capability import Refusal
from llmbox.sources import globs
from llmbox.sources.mounts.paths import fold, is_within, normal, resolve, upwards
from llmbox.sources.mounts.rules import Rules
from llmbox.sources.mounts.spec import BUCKET

# Where there is O_PATH, a folder can be passed through without the right to list it.
PASS_THROUGH = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY
_MAX_PATH = 4096
_MAX_NOTED = 100


class PathRefusal(Refusal):
    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason, f"'{path}'", path=path)


class Hidden(PathRefusal):
    pass


class _Outside(PathRefusal):
    pass


@dataclass(frozen=True)
class Mount:
    path: str  # as the person named it, made absolute
    real: str
    writable: bool
    is_file: bool
    descriptor: int  # of `folder`
    given: str = ""  # the path or glob, as it was typed
    pattern: str | None = None  # that glob, made absolute

    @property
    def name(self) -> str:
        """For the model, a saved job or a message. All the matches of a glob share one."""
        return self.pattern or self.path

    @property
    def folder(self) -> str:
        return os.path.dirname(self.real) if self.is_file else self.real


@dataclass(frozen=True)
class Place:
    """A path that has passed the checks."""

    path: str  # as the script named it, made absolute
    real: str
    mount: Mount
    through: tuple[str, ...] = ()  # as it is spelled from each link on the way

    @property
    def names(self) -> set[str]:
        """A rule for any of them holds, however the path was spelled."""
        return {self.path, self.real, *self.through}


@dataclass
class Footprint:
    """What one script did with the mounts, for a saved job."""

    touched: set[Mount] = field(default_factory=set)
    written: set[Mount] = field(default_factory=set)
    paths: dict[str, str] = field(default_factory=dict)  # as it gave them, and made absolute
    is_complete: bool = True
    was_refused: bool = False
    revealed: bool = False
    follows_rotations: bool = False  # which will be other files in the folder
    is_unknown: bool = False  # it may have used any of them, in any way


class Mounts:
    """One agent's view of mounts that opening.py holds open."""

    def __init__(self, mounts: Sequence[Mount], rules: Rules, folder: str) -> None:
        self.all = mounts
        self.rules = rules
        self.folder = folder  # the current one
        self.footprint = Footprint()
        self.changed: dict[str, None] = {}
        # A glob can give thousands of mounts, so they are looked up and not searched.
        self._named = {top for each in mounts for top in (each.path, each.real)}
        self._files = {top for each in mounts if each.is_file for top in (each.path, each.real)}
        read_only_last = sorted(mounts, key=lambda each: each.writable)[::-1]
        self._by_real = {each.real: each for each in read_only_last}
        self._by_folded = {fold(each.real): each for each in read_only_last}

    def unnoted(self) -> "Mounts":
        """The same view, for uses that are no part of a saved job."""
        return Mounts(self.all, self.rules, self.folder)

    def take_changed(self) -> list[str]:
        """The real paths that scripts have changed since this was last called, in order."""
        changed, self.changed = self.changed, {}
        return list(changed)

    def absolute(self, path: str) -> str:
        """From the current folder if that lands in a mount, else from the only mount."""
        return normal(self._anchored(path))

    @property
    def usual_start(self) -> str:
        """What can be left off a path, to make it short."""
        return self._start_of("").rstrip("/") + "/"

    def _anchored(self, path: str) -> str:
        """Not yet normal: after a link, `..` is the parent of where that leads."""
        _check_spelling(path)
        anchored, used = os.path.join(self._start_of(path), path), self.footprint
        used.is_complete &= len(used.paths) < _MAX_NOTED
        if used.is_complete:
            used.paths[path] = normal(anchored)
        return anchored

    def _start_of(self, path: str) -> str:
        here = os.path.join(self.folder, path)
        if os.path.isabs(path) or self._tops(normal(here)):
            return self.folder
        if self._deepest(resolve(here)[0]):
            return self.folder
        is_partly_mounted = any(each.is_file or each.pattern for each in self.all[:1])
        start = normal(globs.split(here)[0])  # as in logs/*.log, where only some of logs is mounted
        if is_partly_mounted and start != self.folder and self.leading_to_mounts(start):
            return self.folder
        return self._only_folder or self.folder

    @cached_property
    def _only_folder(self) -> str | None:
        """That of the only mount, or of the only glob."""
        if len(self._by_real) == 1:
            only = self.all[0]
            return os.path.dirname(only.path) if only.is_file else only.path
        if len({each.name for each in self.all}) == 1:
            return os.path.commonpath([each.path for each in self.all])
        return None

    def locate(self, path: str) -> Place:
        anchored = self._anchored(path)
        real, through = resolve(anchored)
        try:
            place = self.check(normal(anchored), real, path, through)
        except PathRefusal:
            self.footprint.was_refused = True
            raise
        self._note(place)
        return place

    def _note(self, place: Place) -> None:
        self.footprint.touched.add(place.mount)
        self.footprint.revealed |= any(map(self.rules.is_revealed, place.names))

    def check(self, asked: str, real: str, shown: str, through: Sequence[str] = ()) -> Place:
        mount = self._deepest(real)
        if mount is None:
            how = "a link leads" if self._tops(asked) else "it is"
            listed = ", ".join(dict.fromkeys(each.name for each in self.all))
            way_out = "--mount would allow it"
            if not self.all:
                raise _Outside(shown, "only a bucket is mounted, and that is read-only")
            if not (self._only_folder or os.path.isabs(shown)):
                way_out = f"with several mounts, give a full path. Otherwise {way_out}"
            raise _Outside(shown, f"{how} outside the mounts ({listed}); {way_out}")
        place = Place(asked, real, mount, tuple(filter(self._tops, through)))
        for name in place.names:
            self._check_visible(name, shown)
        return place

    def inside(self, folder: Place) -> Callable[[str], Place]:
        """`check`, for the names in a folder. Most need only their last part looked at."""
        tops = self._named
        is_plain = not (folder.through or any(map(self.rules.has_secret_name, folder.names)))
        path_start, real_start = (f"{each.rstrip('/')}/" for each in (folder.path, folder.real))

        def is_ordinary(path: str) -> bool:
            return not (path in tops or self.rules.may_hide(path) or self.rules.is_private(path))

        def child(name: str) -> Place:
            path, real = path_start + name, real_start + name
            if is_plain and is_ordinary(path) and (real == path or is_ordinary(real)):
                return Place(path, real, folder.mount)
            return self.check(path, real, path, [f"{each}/{name}" for each in folder.through])

        return child

    def use(self, place: Place) -> Place:
        """Notes one that a listing found, as `locate` does one that was named."""
        if self.footprint.is_complete or len(place.path) > _MAX_PATH:
            self._anchored(place.path)
        self._note(place)
        return place

    def locate_writable(self, path: str) -> Place:
        place = self.locate(path)
        return self.check_writable(place.path, place.real, path, place.through)

    def locate_entry(self, path: str) -> Place:
        """To be renamed, replaced or removed. A link is itself, and not what it leads to."""
        asked = self._anchored(path).rstrip("/")
        folder, name = os.path.split(asked)
        folder, through = resolve(folder)
        real, *through = (normal(f"{each}/{name}") for each in (folder, *through))
        with suppress(_Outside):
            self.locate(path)  # a link to a hidden file is hidden
        place = self.check_writable(normal(asked or "/"), real, path, through)
        if any(is_within(fold(top), fold(real)) for top in self._named):
            raise PathRefusal(path, "it is a mount, or holds one")
        return place

    def check_writable(
        self, asked: str, real: str, path: str, through: Sequence[str] = ()
    ) -> Place:
        place = self.check(asked, real, path, through)
        for mount in (place.mount, _deepest_in(self._by_folded, fold(place.real))):
            if mount and not mount.writable:
                flag = f"--mount {mount.path}:rw"
                raise PathRefusal(path, f"the mount is read-only; {flag} would allow writing")
        if reason := next(filter(None, map(self.rules.why_protected, place.names)), None):
            raise PathRefusal(path, reason)
        self.footprint.touched.add(place.mount)
        self.footprint.written.add(place.mount)
        return place

    def leading_to_mounts(self, folder: str) -> set[str]:
        """For a folder above the mounts, the names in it that are on the way to one."""
        if self._tops(folder):
            return set()
        start = folder.rstrip("/") + "/"
        below = (each.path[len(start) :] for each in self.all if each.path.startswith(start))
        return {path.partition("/")[0] for path in below}

    def _check_visible(self, path: str, shown: str) -> None:
        if self.rules.is_private(path):
            raise Hidden(shown, "process information and llmbox's own files are out of reach")
        parent = os.path.dirname(path)
        tops = self._tops(path) or [parent]
        outermost = min([*tops, parent] if path in self._files else tops, key=len)
        if self.rules.is_hidden_by_flag(path, outermost):
            raise Hidden(shown, "it is hidden by --hide")
        if self.rules.is_hidden_by_default(path, max(tops, key=len)):
            raise Hidden(shown, "it is hidden, as it may hold secrets; --reveal would allow it")

    def _tops(self, path: str) -> list[str]:
        """The mounts that a path is in by its name alone."""
        return [each for each in upwards(path) if each in self._named]

    def _deepest(self, real: str) -> Mount | None:
        return _deepest_in(self._by_real, real)


def _deepest_in(mounts: Mapping[str, Mount], path: str) -> Mount | None:
    return next((mounts[each] for each in upwards(path) if each in mounts), None)


def _check_spelling(path: str) -> None:
    if path.startswith(BUCKET):
        raise PathRefusal(path, "a bucket can only be read, and needs a --mount of its own")
    if len(path) > _MAX_PATH:
        raise CallError("ENAMETOOLONG", f"ENAMETOOLONG: the path '{path[:80]}…' is too long")
    try:
        valid = b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        valid = False
    if not valid:
        raise CallError("EINVAL", f"EINVAL: {path!r} has a character that no path can have")
