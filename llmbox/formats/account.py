"""What a read has to tell besides its data: warnings, and how much it has read."""

from collections import Counter
from typing import Any

from llmbox.errors import CallError

_SHOWN_OF_A_KIND = 3
_MAX_WARNING = 1500

Mark = tuple[int, Counter[str]]


class Skipped:
    """Files that were left out, counted by the reason."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], tuple[int, str]] = {}

    def add(self, what: str, example: str = "", advice: str = "") -> None:
        count, first = self._found.get((what, advice), (0, example))
        self._found[what, advice] = count + 1, first

    def warnings(self) -> list[str]:
        return [
            f"skipped {what}: {count:,}{f', such as {first[:300]}' * bool(first)}. {advice}".strip()
            for (what, advice), (count, first) in self._found.items()
        ]


def unsearched(error: CallError) -> tuple[str, str]:
    """The kind and the text of the warning for a file that a search goes on past."""
    return "files not searched in full", f"not searched in full: {error}"


class Account:
    def __init__(self) -> None:
        self._name: str | None = None  # of what is being read
        self._size: int | None = None
        self._done = 0
        self._read: dict[str, int] = {}
        self._warnings: list[str] = []
        self.skipped = Skipped()
        self._names: dict[tuple[int, int], str] = {}
        self._totals: Counter[str] = Counter()
        self._kinds: Counter[str] = Counter()

    def begin(self, name: str, size: int | None) -> None:
        self._name, self._size, self._done = name, size, 0

    def opened(self, name: str, identity: tuple[int, int]) -> None:
        self.read(name, 0)
        if (first := self._names.setdefault(identity, name)) != name:
            self.warn("files read twice", f"{name} is the same file as {first}: it is read twice.")

    def read(self, name: str, size: int) -> None:
        self._done += size
        self._read[name] = self._read.get(name, 0) + size
        self._totals[name] += size

    def read_up_to(self, name: str, size: int) -> None:
        """For a file that a library reads as it likes. A member was counted as its archive."""
        if name in self._totals:
            self.read(name, max(0, size - self._totals[name]))

    def warn(self, kind: str, message: str) -> None:
        """A thousand files with one flaw must not bury the output: see `sum_up`."""
        self._kinds[kind] += 1
        if self._kinds[kind] <= _SHOWN_OF_A_KIND:
            cut = len(message) > _MAX_WARNING
            self._warnings.append(f"{message[:_MAX_WARNING]}…" if cut else message)

    def mark(self) -> Mark:
        return len(self._warnings), self._kinds.copy()

    def take_back(self, mark: Mark) -> None:
        """The warnings since then, which `news` must not have given out."""
        del self._warnings[mark[0] :]
        self._kinds = mark[1]

    def sum_up(self) -> None:
        self._warnings += self.skipped.warnings()
        for kind, count in self._kinds.items():
            if count > _SHOWN_OF_A_KIND:
                self._warnings.append(f"and {count - _SHOWN_OF_A_KIND:,} more like that: {kind}.")

    def error(self, code: str, reason: str) -> CallError:
        where = f"'{self._name}': " if self._name else ""
        return CallError(code, f"{code}: {where}{reason}")

    def news(self) -> dict[str, Any]:
        progress = self._name and [self._name, self._done, self._size]
        news = {"warnings": self._warnings, "read": self._read, "progress": progress}
        self._warnings, self._read = [], {}
        return news
