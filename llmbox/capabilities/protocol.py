"""What the core needs of a capability, and what it offers one.

A capability's `grant.py` is imported at every start, so it imports its host side only in `open`.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

from llmbox.effects.evidence import Checker
from llmbox.effects.gate import Gate
from llmbox.effects.receipt import Section
from llmbox.outcomes import Data, Round
from llmbox.reader.client import Reader
from llmbox.sandbox.capability import Api

T = TypeVar("T")


class Flag(NamedTuple):
    """Annotates a field of a grant: a switch, or with `metavar` a tuple of repeated values."""

    name: str
    help: str
    metavar: str | None = None
    parse: Callable[[Any], object] = str  # of one value. `str` of the result must give it back
    takes_paths: bool = False
    parse_pair: Callable[[str, Any], object] | None = None  # for a dict, from Python or a profile
    repeats: bool = True  # if not, the field is one value or None
    takes_true: bool = False  # from Python, in place of that value


class Keyword(NamedTuple):
    """Annotates a field that has no flag. `parse` raises TypeError with what it takes."""

    parse: Callable[[Any], object]


class Traits(NamedTuple):
    hints: Mapping[str, str] = {}  # for each of its globals, how the person would grant it
    receipt: Sequence[Section[Any]] = ()
    parts: Sequence[str] = ()  # the names by which a subagent's profile can keep it


class Grant(Protocol):
    """A frozen dataclass. Each field is a keyword, whose default grants nothing."""

    TRAITS: ClassVar[Traits]

    def describe(self) -> Mapping[str, str]:
        """For the person, by title."""

    def for_subagent(self, parts: frozenset[str], effects: bool) -> Self:
        """Without `effects`, it should not be told of what would always be refused."""

    async def open(self, scope: "Scope") -> "Capability | None":
        """For one agent in one run. None if a script would have nothing to call."""


class Needs(NamedTuple):
    """The least that a script needs of one capability, to run again as a saved job."""

    grant: Mapping[str, object] = {}  # fields of its grant
    same_folder: bool = False
    everything: bool = False  # that the run was granted, of any capability
    notes: Sequence[str] = ()
    obstacle: str | None = None  # why it would not work alone, if it would not
    # A pattern for calls that it did not make this time; and what it needs if its text has one.
    if_it_has: "tuple[str, Needs] | None" = None

    def of(self, script: str) -> "Needs":
        """An alert's branch is seldom taken on the day that it is written."""
        return (
            self.if_it_has[1] if self.if_it_has and re.search(self.if_it_has[0], script) else self
        )


class Capability(Api, Protocol):
    def forget_use(self) -> None:
        """Before each script."""

    def needs(self) -> Needs:
        """Of the script since then."""


class Subagent(NamedTuple):
    role: str
    model: str | None
    may_download: bool  # a local model
    parts: frozenset[str]
    effects: bool


# From a task to its answer, telling of each round.
Delegate = Callable[[Subagent, str, Callable[[Round], None]], Awaitable[str]]


class Lifetime:
    """Holds one thing of each type. It is how capabilities share without knowing each other."""

    def __init__(self) -> None:
        self.closing = AsyncExitStack()
        self.opening = asyncio.Lock()
        self._held: dict[type, Any] = {}

    def get(self, kind: type[T]) -> T | None:
        return self._held.get(kind)

    def hold(self, thing: T) -> T:
        """It is closed at the end, if it has `aclose` or `close`."""
        self._held[type(thing)] = thing
        if aclose := getattr(thing, "aclose", None):
            self.closing.push_async_callback(aclose)
        elif close := getattr(thing, "close", None):
            self.closing.callback(close)
        return thing

    def one(self, kind: type[T], make: Callable[[], T] | None = None) -> T:
        found = self.get(kind)
        return self.hold((make or kind)()) if found is None else found


@dataclass
class Outcome:
    """What capabilities have to say about how a run ends."""

    status: int = 0  # that the last script chose
    parameters: dict[str, str] = field(default_factory=dict)
    commits: list[Callable[[], None]] = field(default_factory=list)  # for when it has succeeded
    owes_rows: bool = False  # with --out, until a script has given them
    deliver: Callable[[], Awaitable[Data | None]] | None = None  # before the commits


@dataclass(frozen=True)
class Scope:
    session: Lifetime  # for what outlives a question
    run: Lifetime  # for what an agent and its subagents have in common
    own: Lifetime  # for this agent alone
    folder: str  # where the session began
    run_name: str  # it sorts by time, and ends with the run's id
    gate: Gate
    reader: Reader  # for whatever parses people's files
    complain: Callable[[str], None]  # to the person, of what does not stop the run
    delegate: Delegate | None  # None in a subagent
    all_parts: Sequence[str]
    asked: list[str] = field(default_factory=list)  # by the person, if a model is at work
    opened: list[Capability] = field(default_factory=list)  # once they all are
    # For capabilities to add to:
    hints: dict[str, str] = field(default_factory=dict)  # better than the traits', for later runs
    outcome: Outcome = field(default_factory=Outcome)
    reminders: list[Callable[[], str]] = field(default_factory=list)  # after each round
    cautions: list[str] = field(default_factory=list)  # about the grants, before a run starts
    declarations: list[str] = field(default_factory=list)  # that several descriptions refer to
    libraries: list[Path] = field(default_factory=list)  # of JavaScript that several guests use
    previews: list[Callable[[str, bool], Awaitable[str]]] = field(default_factory=list)
    checkers: list[Checker] = field(default_factory=list)  # of an answer's citations
    afterwords: list[Callable[[], Awaitable[str]]] = field(default_factory=list)  # to each output
