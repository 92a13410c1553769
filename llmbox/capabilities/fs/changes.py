"""Makes changes that have passed their checks. Each step is journalled first, then done."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace

from llmbox.capabilities.fs import disk
from llmbox.capabilities.fs.journal import Journal, State, state_of
from llmbox.capabilities.fs.mounts import Place
from llmbox.capabilities.fs.paths import names_below


def state_at(place: Place) -> State:
    with suppress(FileNotFoundError), disk.parent_of(place) as (folder, name):
        return state_of(name, folder)
    return {}


class Changes:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        # For each file written: how it was before that, and how we left it. A file that is written
        # again and again is copied once.
        self._written: dict[str, tuple[State, State]] = {}

    def close(self) -> None:
        self._journal.close()

    def write(self, place: Place, data: bytes) -> None:
        self.make_folder(_parent(place))
        now = state_at(place)
        before, left = self._written.get(place.real, ({}, None))
        if now != left:
            before = self._kept(place, now)
        after = {"kind": "file", "sha256": hashlib.sha256(data).hexdigest()}
        after |= {"mode": now["mode"] & 0o777} if now else {}
        draft = disk.draft_name()
        self._journal.note(step="replace", path=place.real, before=before, after=after, draft=draft)
        disk.write(place, data, draft)
        self._written[place.real] = before, state_at(place)

    def append(self, place: Place, data: bytes) -> None:
        if not (before := state_at(place)):
            return self.write(place, data)
        self._written.pop(place.real, None)
        added = {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        self._journal.note(step="append", path=place.real, before=before, added=added)
        disk.append(place, data)
        with suppress(Exception):  # it only sharpens undo's check for later changes
            self._journal.note(step="appended", after=state_at(place))

    def make_folder(self, place: Place) -> None:
        path = place.mount.folder
        for name in names_below(place.real, path):
            step = replace(place, real=(path := os.path.join(path, name)))
            if not state_at(step):
                self._journal.note(step="replace", path=path, before={}, after={"kind": "folder"})
                with disk.parent_of(step) as (folder, _):
                    os.mkdir(name, dir_fd=folder)

    def remove(self, place: Place) -> None:
        """A file, a link or an empty folder."""
        before = self._kept(place, state_at(place))
        self._written.pop(place.real, None)
        self._journal.note(step="replace", path=place.real, before=before, after={})
        with disk.parent_of(place) as (folder, name):
            (os.rmdir if before.get("kind") == "folder" else os.unlink)(name, dir_fd=folder)

    def rename(self, source: Place, target: Place) -> None:
        self.make_folder(_parent(target))
        self._written.clear()
        replaced = self._kept(target, state_at(target))
        if replaced:  # undone second, once the rename has been
            self._journal.note(step="replace", path=target.real, before=replaced, after={})
        self._journal.note(
            step="rename", path=target.real, source=source.real, after=state_at(source)
        )
        with disk.parent_of(source) as (old, old_name), disk.parent_of(target) as (new, new_name):
            os.rename(old_name, new_name, src_dir_fd=old, dst_dir_fd=new)

    def _kept(self, place: Place, state: State) -> State:
        if state.get("kind") not in ("file", "special"):
            return state
        with disk.open_file(place) as file:
            return state | self._journal.keep(file)


def _parent(place: Place) -> Place:
    return replace(place, real=os.path.dirname(place.real))
