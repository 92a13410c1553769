"""What scripts keep: the store, the cursors, and the --state file that holds both between runs.

Version 1 is JSON: {"format": "llmbox state", "version": 1, "store": {key: value},
"cursors": {name: [mark]}}, where a mark is as in logs/marks.py.
"""

import asyncio
import fcntl
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from llmbox.errors import CallError, UsageError
from llmbox.logs.marks import Mark
from llmbox.system.drafts import write_whole

FORMAT, VERSION = "llmbox state", 1
MAX_STORE_MB, MAX_KEYS, MAX_KEY = 64, 100_000, 1000
_MAX_FILE_MB = 256
LOCK_SECONDS = 60.0
Marks = list[dict[str, Any]]


class Store:
    """Each value is JSON."""

    def __init__(self) -> None:
        self.values: dict[str, bytes] = {}
        self.source: bytes | None = None  # the state file, as it was when they were last in step
        self.unsaved: set[str] = set()  # the keys that scripts have set since then
        self._size = 0

    def set(self, key: str, value: bytes) -> None:
        added = len(value) - len(self.values[key]) if key in self.values else len(key) + len(value)
        is_crowded = key not in self.values and len(self.values) >= MAX_KEYS
        if self._size + added > MAX_STORE_MB << 20 or is_crowded or len(key) > MAX_KEY:
            limits = f"{MAX_STORE_MB} MB of JSON, under {MAX_KEYS:,} keys of {MAX_KEY:,} characters"
            message = f"ENOSPC: the store holds {limits}. Keep less, or store.delete some"
            raise CallError("ENOSPC", message)
        self.values[key], self._size = value, self._size + added
        self.unsaved.add(key)

    def delete(self, key: str) -> bool:
        if found := key in self.values:
            self._size -= len(key) + len(self.values.pop(key))
        self.unsaved.discard(key)
        return found

    def replace(self, values: dict[str, Any]) -> None:
        self.values = {k: json.dumps(v, separators=(",", ":")).encode() for k, v in values.items()}
        self._size = sum(len(key) + len(value) for key, value in self.values.items())
        self.unsaved.clear()


class Cursors:
    """Every script of a run starts from `saved`."""

    def __init__(self, saved: dict[str, Marks] | None) -> None:
        self.is_kept, self.saved = saved is not None, saved or {}
        self.reached: dict[str, Marks] = {}  # by scripts that succeeded
        self.was_used = False


class StateFile:
    """It is locked from the run's start to its end, by a file beside it that is never removed."""

    def __init__(self, file: str) -> None:
        self._name, self._path = file, Path(file).expanduser().resolve()
        self._lock: int | None = None

    async def lock(self) -> None:
        self._read()  # so that a mistaken path gets no lock beside it
        try:
            self._lock = os.open(f"{self._path}.lock", os.O_RDWR | os.O_CREAT, 0o600)
            deadline = time.monotonic() + LOCK_SECONDS
            while not _try_lock(self._lock):
                if time.monotonic() > deadline:
                    reason = f"another run has had it for {LOCK_SECONDS:g} s. Try again later"
                    raise self._problem(reason)
                await asyncio.sleep(0.05)
        except OSError as error:
            raise self._problem(f"no lock can be made beside it: {error.strerror}") from error

    def close(self) -> None:
        if self._lock is not None:
            os.close(self._lock)

    def load(self, store: Store) -> Cursors:
        data, state = self._read()
        if data != store.source:
            store.replace(state["store"])
            store.source = data
        return Cursors(state["cursors"])

    def save(self, store: Store, cursors: Cursors, mask: Callable[[str], str]) -> None:
        kept = {mask(k): _masked(json.loads(value), mask) for k, value in store.values.items()}
        state = {"store": kept, "cursors": cursors.saved | cursors.reached}
        data = json.dumps({"format": FORMAT, "version": VERSION, **state}).encode() + b"\n"
        try:
            if data != store.source:
                write_whole(self._path, data, 0o600)
        except OSError as error:
            raise self._problem(f"it cannot be written: {error.strerror}") from error
        store.source = data
        store.unsaved.clear()

    def _read(self) -> tuple[bytes, dict[str, Any]]:
        if not self._path.exists():
            return b"", {"store": {}, "cursors": {}}
        way_out = "It was left as it is. Name another file, or remove it to start afresh"
        try:
            if not self._path.is_file() or self._path.stat().st_size > _MAX_FILE_MB << 20:
                raise ValueError
            state = json.loads(data := self._path.read_bytes())
            if state["format"] == FORMAT and state["version"] > VERSION:
                raise self._problem("it is from a newer llmbox, so upgrade. It was left as it is")
            for marks in state["cursors"].values():
                Mark.all_of(marks)
            if (state["format"], state["version"]) != (FORMAT, VERSION):
                raise ValueError
            return data, state | {"store": {**state["store"]}}
        except OSError as error:
            raise self._problem(f"it cannot be read: {error.strerror}") from error
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise self._problem(f"it is damaged, or not llmbox's. {way_out}") from None

    def _problem(self, reason: str) -> UsageError:
        return UsageError(f"--state {self._name}: {reason}.")


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _masked(value: Any, mask: Callable[[str], str]) -> Any:
    if mask(text := json.dumps(value)) == text:
        return value
    if isinstance(value, dict):
        return {mask(key): _masked(inner, mask) for key, inner in value.items()}
    if isinstance(value, list):
        return [_masked(each, mask) for each in value]
    return mask(str(value))
