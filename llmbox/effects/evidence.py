"""What an answer's citations were found to be."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

NOT_TRACED = "No script printed these figures, so check them"


@dataclass(frozen=True)
class Evidence:
    """A line that the answer cites. `ok` means that the run read its file, and that it exists."""

    path: str
    line: int
    text: str | None
    ok: bool


@dataclass(frozen=True)
class Citation:
    """With what the terminal and the report show besides. Its texts are redacted and cut short."""

    path: str  # as the answer spells it
    line: int
    text: str | None = None
    problem: str | None = None
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.path, self.line, self.text, self.problem is None)


class Mention(NamedTuple):
    """What may be a citation."""

    path: str  # back to the last space
    line: int
    before: str  # the text up to the colon, in case the path has spaces in it
    is_quoted: bool = False  # a script printed it, so it may be a frame of a stack trace


# Gives a citation for each mention that is one, of something that this capability reads.
Checker = Callable[[Sequence[Mention]], Awaitable[dict[Mention, Citation]]]
