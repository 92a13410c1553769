"""What a script's output says besides the script's own words. There are three kinds:

doubt    The result may be wrong or incomplete. It is printed as a warning, and -q shows it.
slip     The script has a mistake, such as a column that does not exist. It is printed as a
         warning too, but matters only until the model writes its next script.
remark   llmbox mended or assumed something, and the result is right. It is printed as a note.
"""

from collections import Counter
from typing import Literal, NamedTuple

NoteKind = Literal["doubt", "slip", "remark"]


class Note(NamedTuple):
    text: str
    kind: NoteKind = "doubt"
    topic: str = ""  # the same for notes that differ only in their file

    @property
    def line(self) -> str:
        return f"{'Note' if self.kind == 'remark' else 'Warning'}: {self.text}\n"


class Topic(NamedTuple):
    """Something that can happen many times in one read."""

    name: str  # in the plural, as in "lines that are not JSON"
    advice: str = ""
    kind: NoteKind = "doubt"
    is_urgent: bool = False  # rows mislead without it, and a script may stop before the end


class Tally:
    """Counts each topic, and words one note for it, with the count and the first example."""

    def __init__(self) -> None:
        self._examples: dict[Topic, str] = {}
        self._counts: Counter[Topic] = Counter()
        self._taken: set[Topic] = set()

    def add(self, topic: Topic, example: str = "", count: int = 1) -> None:
        self._counts[topic] += count
        self._examples.setdefault(topic, example)

    def take(self, is_end: bool = True) -> list[Note]:
        """Each note is given once. Before the end, only urgent ones are."""
        due = [x for x in self._examples if x not in self._taken and (is_end or x.is_urgent)]
        self._taken.update(due)
        return [self._note(each, is_end) for each in due]

    def _note(self, topic: Topic, is_end: bool) -> Note:
        count = f"{'' if is_end else 'at least '}{self._counts[topic]:,}"
        example = self._examples[topic]
        such_as = f", such as {example}" if example else ""
        text = f"{topic.name}: {count}{such_as}. {topic.advice}"
        return Note(text.strip(), topic.kind, topic.name)
