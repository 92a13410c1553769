"""What is left of a run: its rounds, and its receipt."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Round:
    """One script, and its output and error as the model saw them."""

    script: str
    output: str
    error: str | None


@dataclass(frozen=True)
class Read:
    path: str
    bytes: int


@dataclass(frozen=True)
class Written:
    path: str
    bytes: int
    action: str  # the last: write, append, edit, mkdir, rename or remove


@dataclass(frozen=True)
class Requested:
    method: str
    url: str
    status: int | None  # None if no response came


@dataclass(frozen=True)
class Called:
    """An MCP tool."""

    server: str
    tool: str
    arguments: str  # as JSON, which may be cut short
    ok: bool


@dataclass(frozen=True)
class Ran:
    command: str
    code: int | None  # None if it was killed, or is a background job
    background: bool


@dataclass(frozen=True)
class Delegated:
    """A subagent's work."""

    name: str
    task: str
    rounds: tuple[Round, ...]
    answer: str | None  # None if it gave none


@dataclass(frozen=True)
class Denied:
    action: str
    target: str
    reason: str


@dataclass(frozen=True)
class Effect:
    """Something that changes the world outside the sandbox."""

    action: str
    target: str
    detail: str = ""  # a diff, or a request's body


@dataclass(frozen=True)
class Totals:
    """These go on counting when a list is full."""

    files_read: int = 0
    bytes_read: int = 0
    files_written: int = 0
    bytes_written: int = 0
    requests: int = 0
    calls: int = 0
    programs: int = 0
    agents: int = 0
    denied: int = 0
    skipped: int = 0


@dataclass(frozen=True)
class Receipt:
    """What a run's scripts used their capabilities for."""

    read: tuple[Read, ...] = ()
    written: tuple[Written, ...] = ()
    requests: tuple[Requested, ...] = ()
    calls: tuple[Called, ...] = ()
    programs: tuple[Ran, ...] = ()
    agents: tuple[Delegated, ...] = ()
    denied: tuple[Denied, ...] = ()
    skipped: tuple[Effect, ...] = ()  # by a dry run
    totals: Totals = field(default_factory=Totals)
