"""What a run has done so far, which results and errors both carry."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Round:
    """One script, and its output and error as the model saw them."""

    script: str
    output: str
    error: str | None


@dataclass(frozen=True)
class Usage:
    """`input_tokens` includes the cached ones, and `output_tokens` includes thinking."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None = None  # None unless every token's price is known

    def __add__(self, other: "Usage") -> "Usage":
        pairs = zip(astuple(self), astuple(other), strict=True)
        sums: list[Any] = [b if a is None else a + (b or 0) for a, b in pairs]
        whole = all(each.cost_usd is not None or each == Usage() for each in (self, other))
        return Usage(*sums) if whole else replace(Usage(*sums), cost_usd=None)


@dataclass(frozen=True)
class Data:
    """The rows that a script gave to `output`, as the bytes of a file."""

    pieces: Callable[[], Iterator[bytes]]
    dates: list[str]  # the columns that had a Date

    def rows(self) -> list[dict[str, Any]]:
        """Of lines of JSON."""
        rows = [*map(json.loads, b"".join(self.pieces()).splitlines())]
        for row in rows:
            for name in self.dates:
                with suppress(KeyError, TypeError, ValueError):
                    row[name] = datetime.fromisoformat(row[name])
        return rows
