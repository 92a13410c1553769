"""A receipt is made of sections. These are the common ones; a capability can add its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from llmbox.system.wording import count, size

E = TypeVar("E")

# As --json gives it and the history keeps it: each section's entries by its name, and "totals".
Listed = Mapping[str, Any]


@dataclass(frozen=True)
class Section(Generic[E]):
    name: str
    entry: type[E]  # a frozen dataclass
    summary: Callable[[Sequence[E], Mapping[str, int]], str]  # from the entries and the totals
    describe: Callable[[E], str]
    counts: tuple[str, ...] = ()  # the names of its totals, if not just its own
    is_story: bool = False  # its entries are long, and are told before the receipt

    @property
    def totals(self) -> tuple[str, ...]:
        return self.counts or (self.name,)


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
class Denied:
    action: str
    target: str
    reason: str


@dataclass(frozen=True)
class Effect:
    """Something that changes the world outside the sandbox."""

    action: str
    target: str
    detail: str = ""  # a diff, a request's body or a call's arguments


@dataclass(frozen=True)
class Masked:
    """How many different values of one kind the model was given placeholders for."""

    kind: str
    count: int


_NOUNS = {"iban": "IBAN", "ip": "IP", "phone": "phone number", "custom": "custom value"}


def _amount(masked: Masked) -> str:
    return count(masked.count, _NOUNS.get(masked.kind, masked.kind))


READ = Section(
    "read",
    Read,
    lambda _, n: f"read {count(n['files_read'], 'file')} ({size(n['bytes_read'])})",
    lambda each: f"read {each.path} ({size(each.bytes)})",
    ("files_read", "bytes_read"),
)
WRITTEN = Section(
    "written",
    Written,
    lambda _, n: f"wrote {count(n['files_written'], 'file')} ({size(n['bytes_written'])})",
    lambda each: f"{each.action} {each.path} ({size(each.bytes)})",
    ("files_written", "bytes_written"),
)
DENIED = Section(
    "denied",
    Denied,
    lambda _, n: f"{n['denied']:,} refused",
    lambda each: f"refused {each.action} {each.target}: {each.reason}",
)
SKIPPED = Section(  # by a dry run
    "skipped",
    Effect,
    lambda _, n: f"{n['skipped']:,} not done",
    lambda each: f"not done: {each.action} {each.target}",
)
MASKED = Section(
    "masked",
    Masked,
    lambda entries, _: f"masked {', '.join(map(_amount, entries))}",
    lambda each: f"masked {_amount(each)}",
)
