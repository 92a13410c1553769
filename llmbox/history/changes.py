"""Makes changes that have passed their checks. Each step is journalled first, then done.

Other processes may be at work on the same files, so a step is done only if its place is still as
the journal says. If not, it is struck out and planned afresh.

A long change gives the event loop its turn between steps, and can be cancelled there.
"""

import asyncio
import errno
import hashlib
import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from llmbox.history.journal import Journal, State, attributes_of, state_of
from llmbox.sources.mounts import disk
from llmbox.sources.mounts.mounts import Place
from llmbox.sources.spool import Spool
from llmbox.system import attributes, writers
from llmbox.system.drafts import Draft, draft_name, rename_if_free, system_error, write_in_steps

T = TypeVar("T")

_ATTEMPTS = 20
_PIECE = 1 << 20


class Changed(OSError):
    def __init__(self) -> None:
        super().__init__(errno.EBUSY, "it changed in the meantime")


def state_at(place: Place) -> State:
    with suppress(FileNotFoundError), disk.parent_of(place) as (folder, name):
        return state_of(name, folder)
    return {}


class Changes:
    """Hold `turn` for each change: only the journal's last steps can be struck out."""

    def __init__(self, journal: Journal) -> None:
        self.turn = asyncio.Lock()
        self._journal = journal
        # For each file written: how it was before that, and how we left it. A file that is written
        # again and again is copied once.
        self._written: dict[str, tuple[State, State]] = {}

    def close(self) -> None:
        self._journal.close()

    async def write(self, place: Place, data: bytes | Spool) -> list[str]:
        """Returns warnings of what the file has lost."""
        return await _persist(lambda: self.replace(place, data, state_at(place)))

    async def create(self, place: Place, data: bytes) -> None:
        try:
            await self.replace(place, data, {})
        except Changed:
            raise system_error(errno.EEXIST) from None

    async def replace(self, place: Place, data: bytes | Spool, now: State) -> list[str]:
        """Raises Changed unless the place is, to the last moment, as `now` says."""
        digest = await _digest(data)
        await self.make_folder(_parent(place))
        before, left = self._written.get(place.real, ({}, None))
        if now != left:
            with _unchanged(place, now):  # before old journals make way for a copy of it
                pass
            before = await self._kept(place, now)
        after = {"kind": "file", "sha256": digest}
        after |= {"mode": now["mode"] & 0o777} if now else {}
        name = draft_name()
        with (
            self._step(step="replace", path=place.real, before=before, after=after, draft=name),
            disk.parent_of(place) as (folder, last),
            Draft(last, 0o600 if now else 0o666, folder, name) as draft,
        ):
            await write_in_steps(draft.file, _pieces(data))
            warnings = _hand_on(place, draft) if now else []
            left = state_of(name, folder)
            draft.finish()
            with _unchanged(place, now):
                draft.replace() if now else draft.create()
        self._written[place.real] = before, left
        return warnings

    async def append(self, place: Place, data: bytes) -> None:
        await _persist(lambda: self._append(place, data))

    async def make_folder(self, place: Place) -> None:
        missing = []
        while place.real != place.mount.folder and not state_at(place):
            missing.append(place)
            place = _parent(place)
            await asyncio.sleep(0)
        for each in reversed(missing):
            with (
                suppress(Changed),  # someone else made it first
                self._step(step="replace", path=each.real, before={}, after={"kind": "folder"}),
                disk.parent_of(each) as (folder, name),
            ):
                os.mkdir(name, dir_fd=folder)
            if each is not missing[0]:
                await asyncio.sleep(0)

    async def remove(self, places: list[Place]) -> None:
        """Files, links and folders, last first. Each leaves the list once it is gone."""
        while places:
            place = places[-1]
            before = await self._kept(place, state_at(place))
            self._written.pop(place.real, None)
            self._journal.note(step="replace", path=place.real, before=before, after={})
            with disk.parent_of(place) as (folder, name):
                (os.rmdir if before.get("kind") == "folder" else os.unlink)(name, dir_fd=folder)
            places.pop()
            if places:
                await asyncio.sleep(0)

    async def rename(self, source: Place, target: Place) -> None:
        await self.make_folder(_parent(target))
        self._written.clear()
        await _persist(lambda: self._rename(source, target))

    async def _append(self, place: Place, data: bytes) -> None:
        added = {"size": len(data), "sha256": await _digest(data)}
        if not (before := state_at(place)):
            await self.replace(place, data, before)
            return
        self._written.pop(place.real, None)
        with self._step(step="append", path=place.real, before=before, added=added):
            try:
                with self._journal.appending(data):
                    disk.append(place, data)
            except (BlockingIOError, FileNotFoundError):  # it is being replaced, or rotated
                raise Changed from None
        with suppress(Exception):  # it only sharpens undo's check for later changes
            self._journal.note(step="appended", after=state_at(place))

    async def _rename(self, source: Place, target: Place) -> None:
        now = state_at(target)
        with ExitStack() as steps:
            if now:  # undone second, once the rename has been
                kept = await self._kept(target, now)
                steps.enter_context(
                    self._step(step="replace", path=target.real, before=kept, after={})
                )
            with (
                self._step(
                    step="rename", path=target.real, source=source.real, after=state_at(source)
                ),
                disk.parent_of(source) as (old, old_name),
                disk.parent_of(target) as (new, new_name),
                _unchanged(target, now),
            ):
                if now:
                    os.rename(old_name, new_name, src_dir_fd=old, dst_dir_fd=new)
                else:
                    rename_if_free(old_name, new_name, old, new)

    @contextmanager
    def _step(self, **step: object) -> Iterator[None]:
        """One that is not done is struck out, or undo could take another's work for it."""
        note = self._journal.note(**step)
        try:
            yield
        except (Changed, FileExistsError, writers.BeingWritten, asyncio.CancelledError) as error:
            self._journal.strike_out(note)
            if isinstance(error, FileExistsError):
                raise Changed from None
            raise

    async def _kept(self, place: Place, state: State) -> State:
        if state.get("kind") == "folder":
            with suppress(PermissionError), disk.open_folder(place) as folder:
                return state | attributes_of(folder)
        if state.get("kind") not in ("file", "special"):
            return state
        with disk.open_file(place) as file:
            return state | await self._journal.keep(file) | attributes_of(file.fileno())


async def _persist(attempt: Callable[[], Awaitable[T]]) -> T:
    for _ in range(_ATTEMPTS - 1):
        with suppress(Changed):
            return await attempt()
    return await attempt()


def _pieces(data: bytes | Spool) -> Iterator[bytes]:
    return (data[at : at + _PIECE] for at in range(0, len(data), _PIECE))


async def _digest(data: bytes | Spool) -> str:
    digest = hashlib.sha256()
    for number, piece in enumerate(_pieces(data)):
        if number:
            await asyncio.sleep(0)
        digest.update(piece)
    return digest.hexdigest()


@contextmanager
def _unchanged(place: Place, state: State) -> Iterator[None]:
    with ExitStack() as held:
        if state.get("kind") == "file":
            file = held.enter_context(disk.open_file(place))
            held.enter_context(writers.kept_away(file.fileno()))
        if state_at(place) != state:
            raise Changed
        yield


def _hand_on(place: Place, draft: Draft) -> list[str]:
    """Gives the draft all that the old file has besides its contents. Says what it could not."""
    with disk.open_file(place) as old:
        lost = attributes.copy(old.fileno(), draft.file.fileno())
        others = os.fstat(old.fileno()).st_nlink - 1
    warnings = [f"{place.path} was replaced, and its {each} could not be kept." for each in lost]
    if others > 0:
        warnings.append(
            f"{place.path} was replaced, which parts it from its other hard links ({others})."
            " They still have the old contents."
        )
    return warnings


def _parent(place: Place) -> Place:
    return replace(place, real=os.path.dirname(place.real))
