"""The mounts and their rules, restated for a jail, which cannot ask about each path."""

import errno
import os
import stat
from collections.abc import Collection
from contextlib import ExitStack, suppress
from itertools import takewhile

from llmbox.errors import CallError
from llmbox.jail.hard_links import HardLinks, unguarded_warning
from llmbox.jail.layout import Layout, Masked, Shown
from llmbox.sources.mounts import disk
from llmbox.sources.mounts.mounts import Hidden, Mounts, PathRefusal, Place
from llmbox.system.drafts import system_error
from llmbox.system.threads import in_thread

MAX_ENTRIES = 1_000_000
MAX_GUARDED = 800  # each costs a mount, and most a descriptor
MAX_FOR_LINKS = 400  # of those; they add a quarter of a second to each start


class Workspace:
    def __init__(self, mounts: Mounts) -> None:
        self._mounts = mounts
        self.paths = [each.path for each in mounts.all]

    async def layout(self, read_only: Collection[str], writable: bool, opened: ExitStack) -> Layout:
        survey = await in_thread(lambda: _Survey(self._mounts, read_only, writable))
        layout: list[Shown | Masked] = [*survey.masked]
        for place, is_writable in survey.shown.values():
            # A job's own links come and go while it builds.
            if_gone = [FileNotFoundError] if place.real in survey.for_links else []
            with disk.node_errors(place.path), suppress(*if_gone):
                opened.callback(os.close, descriptor := disk.open_path(place))
                layout.append(Shown(place.real, descriptor, is_writable, place.path))
        return Layout(layout, unguarded_warning(survey.unguarded) if survey.unguarded else None)

    def is_protected(self, path: str) -> bool:
        """Whether it is, or is in, something that runs later outside the sandbox."""
        return self._mounts.rules.why_protected(path) is not None

    def folder(self, path: str | None) -> str | None:
        """The real path of a folder that a script names; or by default, of the likeliest one."""
        if path is None:
            for each in (".", *self.paths) if self.paths else ():
                with suppress(CallError):
                    return self.folder(each)
            return None
        if not self.paths:
            raise PathRefusal(path, "nothing is mounted; --mount would allow it")
        with disk.node_errors(path):
            place = self._mounts.locate(path)
            if not stat.S_ISDIR(disk.status(place).st_mode):
                raise system_error(errno.ENOTDIR)
        return place.real

    def read(self, path: str, limit: int) -> bytes:
        with disk.node_errors(path), disk.open_file(self._mounts.locate(path)) as file:
            return file.read(limit)


class _Survey:
    """Walks the mounts for whatever must be masked, or kept read-only."""

    def __init__(self, mounts: Mounts, read_only: Collection[str], writable: bool) -> None:
        self._mounts, self._rules, self._read_only = mounts, mounts.rules, read_only
        self.shown: dict[str, tuple[Place, bool]] = {}
        self.masked: list[Masked] = []
        self.unguarded: list[Place] = []
        self._entries, self._links = 0, HardLinks()
        for mount in mounts.all:
            with suppress(Hidden):
                place = mounts.check(mount.path, mount.real, mount.path)
                may_write = writable and place.mount.writable and self._may_write(place.real)
                self.shown[mount.real] = place, may_write
        for place, may_write in list(self.shown.values()):
            if place.mount.is_file and may_write:
                with disk.node_errors(place.path):
                    self._links.note(place, disk.status(place))
            pending = [] if place.mount.is_file else [(place, may_write)]
            while pending:
                pending += self._scan(*pending.pop())
        self._pin_parents()
        self._check_limits()
        needed_anyway = set(self.shown)
        self._guard_links()
        self.for_links = self.shown.keys() - needed_anyway

    def _scan(self, folder: Place, writable: bool) -> list[tuple[Place, bool]]:
        """Returns the folders in it that are still to be scanned."""
        inner = []
        path_start, real_start = (f"{each.rstrip('/')}/" for each in (folder.path, folder.real))
        try:
            for entry in disk.scan(folder):
                self._entries += 1
                path, real = path_start + entry.name, real_start + entry.name
                if entry.is_symlink() or real in self.shown:  # a link leads only to what is shown
                    continue
                is_folder = entry.is_dir()
                if not (is_folder or entry.is_file()) or self._is_hidden(path, real, is_folder):
                    self.masked.append(Masked(real, is_folder))  # a socket would be a way out
                    continue
                may_write = writable and self._may_write(real)
                if may_write != writable:
                    self.shown[real] = Place(path, real, folder.mount), False
                if is_folder:
                    inner.append((Place(path, real, folder.mount), may_write))
                elif may_write and (status := _status_if_linked(entry)):
                    self._links.note(Place(path, real, folder.mount), status)
        except FileNotFoundError:
            pass
        except OSError:  # what cannot be listed might still be entered
            self.shown.pop(folder.real, None)
            self.masked.append(Masked(folder.real, is_folder=True))
            return []
        self._check_limits()
        return inner

    def _is_hidden(self, path: str, real: str, is_folder: bool) -> bool:
        if not (is_folder or self._rules.may_hide(real)):
            return False
        try:
            self._mounts.check(path, real, path)
        except Hidden:
            # Python packages carry this public list of authorities, and some read it on import.
            is_public = real.endswith("/certifi/cacert.pem")
            return not is_public or self._rules.is_hidden_by_flag(real, "/")
        return False

    def _may_write(self, real: str) -> bool:
        return real not in self._read_only and not self._rules.why_protected(real)

    def _pin_parents(self) -> None:
        """A mount point cannot be renamed, and moving a folder could unhide what is in it."""
        hidden = {each.path for each in self.masked}
        for path in [*self.shown, *hidden]:
            self.shown |= self._pins(path, hidden)

    def _pins(self, path: str, hidden: Collection[str]) -> dict[str, tuple[Place, bool]]:
        parents = []
        while path != "/" and (path := os.path.dirname(path)) not in self.shown:
            parents.append(path)
        holder, writable = self.shown.get(path, (None, False))
        if not (holder and writable):
            return {}
        visible = takewhile(lambda each: each not in hidden, reversed(parents))
        return {each: (Place(each, each, holder.mount), True) for each in visible}

    def _guard_links(self) -> None:
        """With what room is left, so that links never get a mount refused."""
        room = min(MAX_FOR_LINKS, os.sysconf("SC_OPEN_MAX") // 3)
        most = min(len(self.shown) + room, MAX_GUARDED - len(self.masked))
        own, installed = self._links.leading_out()
        self.unguarded = [each for each in own if not self._guard(each, most)]
        before = dict(self.shown)
        # All or none: a few would only slow each start, and keep packages from being reinstalled.
        if not all(self._guard(each, most) for each in installed):
            self.shown = before
            self.unguarded += installed

    def _guard(self, place: Place, most: int) -> bool:
        """Its folders are pinned, or a job could move it while the next survey looks for it."""
        needed = self._pins(place.real, ()) | {place.real: (place, False)}
        if fits := len(self.shown) + sum(each not in self.shown for each in needed) <= most:
            self.shown |= needed
        return fits

    def _check_limits(self) -> None:
        if self._entries > MAX_ENTRIES or len(self.shown) + len(self.masked) > MAX_GUARDED:
            raise CallError(
                "E2BIG",
                f"The mounts are too large for a jail: over {MAX_ENTRIES:,} entries, or over"
                f" {MAX_GUARDED} to mask or protect. Mount less, or --hide whole folders.",
            )


def _status_if_linked(entry: os.DirEntry[str]) -> os.stat_result | None:
    with suppress(FileNotFoundError):
        if (status := entry.stat(follow_symlinks=False)).st_nlink > 1:
            return status
    return None
