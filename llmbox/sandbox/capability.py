"""What the sandbox needs from anything that a script may use."""

import math
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from llmbox.errors import CallError
from llmbox.notes import Note
from llmbox.sandbox.room import Share

T = TypeVar("T")

_JS_TYPES = {str: "a string", int: "a whole number", bool: "true or false", list: "an array"}


class Refusal(CallError):
    """A call that was not allowed. `reason` names the flag that would allow it, if one would."""

    def __init__(self, target: str, reason: str, what: str, **properties: object) -> None:
        super().__init__("EACCES", f"EACCES: {what} was refused: {reason}", **properties)
        self.target = target
        self.reason = reason


class Clock:
    """A script's time."""

    def __init__(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds
        self._left = seconds
        self._stops = 0

    @property
    def left(self) -> float:
        return self._left if self._stops else self.deadline - time.monotonic()

    @property
    def is_stopped(self) -> bool:
        return self._stops > 0

    def charge(self, seconds: float) -> None:
        """For work that the script did while the clock was stopped."""
        self._left -= seconds

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """While the script waits for the person or a subagent. Several such waits may overlap."""
        if not self._stops:
            self._left, self.deadline = self.deadline - time.monotonic(), math.inf
        self._stops += 1
        try:
            yield
        finally:
            self._stops -= 1
            if not self._stops:
                self.deadline = time.monotonic() + self._left


@dataclass(frozen=True)
class Call:
    """A script's request. Its arguments are only reachable through a check of their type."""

    method: str
    _arguments: Mapping[str, object]
    body: bytes
    clock: Clock
    room: Share  # for a large result, until the script has it

    def argument(self, name: str, kind: type[T]) -> T:
        value = self._arguments.get(name)
        if not isinstance(value, kind):
            wanted = _JS_TYPES.get(kind, "an object")
            raise CallError("ERR_INVALID_ARG_TYPE", f"{self.method}: {name} must be {wanted}")
        return value

    def optional(self, name: str, kind: type[T]) -> T | None:
        return None if self._arguments.get(name) is None else self.argument(name, kind)

    def seconds(self, name: str) -> float | None:
        value = self._arguments.get(name)
        if value is None or (isinstance(value, int | float) and 0 <= value < 1e9):
            return value
        raise CallError(
            "ERR_INVALID_ARG_TYPE", f"{self.method}: {name} must be a number of seconds"
        )


@dataclass(frozen=True)
class Progress:
    """How many bytes of something long have been read."""

    name: str
    done: int
    total: int | None


@dataclass(frozen=True)
class Result:
    value: Any = None  # anything that JSON can carry
    body: bytes | memoryview | str = b""  # arrives as a Uint8Array or a string
    notes: Sequence[Note] = ()  # each joins the script's output, once
    progress: Progress | None = None
    is_utf8: bool = False  # bytes that arrive as a string
    allowance: int = 0  # characters that the script may print beyond --max-output
    kind: str = ""  # what the body holds, in a stream that gives several things


# A generator is a stream: the script takes its results one at a time.
Method = Callable[[Call], Awaitable[Result] | AsyncGenerator[Result, None]]


class Api(Protocol):
    """Globals for a script, and their host side."""

    @property
    def folder(self) -> Path:
        """Holds the guest side. Every .js file is a module, and guest.js is run first."""

    @property
    def methods(self) -> Mapping[str, Method]:
        """The host side, by the names that the guest calls."""

    @property
    def description(self) -> str:
        """What the model is told, as TypeScript. A small model gets `brief`, if there is one."""
