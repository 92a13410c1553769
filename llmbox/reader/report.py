"""What a read has to tell besides its data: its notes, and how much it has read."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llmbox.errors import CallError
from llmbox.notes import Note, Tally, Topic
from llmbox.system.wording import cut

_FILES_FOR_A_TOPIC = 3
_MAX_NOTE = 1500

Mark = tuple[int, Counter[Note]]

BINARY = Topic("skipped binary files", kind="remark")


def unsearched(error: CallError) -> Note:
    """For a file that a search goes on past."""
    return Note(f"not searched in full: {error}", topic="files not searched in full")


class ReadReport:
    def __init__(self) -> None:
        self._name: str | None = None  # of what is being read
        self._size: int | None = None
        self._done = 0
        self._read: dict[str, int] = {}
        self._notes: list[Note] = []
        self._copy: list[Note] | None = None
        self.skipped = Tally()
        self._names: dict[tuple[int, int], str] = {}
        self._totals: Counter[str] = Counter()
        self._topics: Counter[Note] = Counter()  # each without its text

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

    def warn(self, topic: str, text: str) -> None:
        self.add(Note(text, topic=topic))

    def add(self, note: Note) -> None:
        """A thousand files with one flaw must not bury the output: see `sum_up`."""
        if self._copy is not None:
            self._copy.append(note)
        self._topics[topic := note._replace(text="")] += 1
        if not note.topic or self._topics[topic] <= _FILES_FOR_A_TOPIC:
            self._notes.append(note._replace(text=cut(note.text, _MAX_NOTE)))

    @contextmanager
    def copied_to(self, notes: list[Note]) -> Iterator[None]:
        self._copy = notes
        try:
            yield
        finally:
            self._copy = None

    def mark(self) -> Mark:
        return len(self._notes), self._topics.copy()

    def take_back(self, mark: Mark) -> None:
        """The notes since then, which `news` must not have given out."""
        del self._notes[mark[0] :]
        self._topics = mark[1]

    def sum_up(self) -> None:
        self._notes += self.skipped.take()
        for note, count in self._topics.items():
            if note.topic and (more := count - _FILES_FOR_A_TOPIC) > 0:
                self._notes.append(
                    note._replace(text=f"and {more:,} more like that: {note.topic}.")
                )

    def error(self, code: str, reason: str) -> CallError:
        where = f"'{self._name}': " if self._name else ""
        return CallError(code, f"{code}: {where}{reason}")

    def news(self) -> dict[str, Any]:
        progress = self._name and [self._name, self._done, self._size]
        news = {"notes": self._notes, "read": self._read, "progress": progress}
        self._notes, self._read = [], {}
        return news
