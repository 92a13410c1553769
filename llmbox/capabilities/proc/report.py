"""What a run is told of its programs: entries for the receipt, and warnings."""

from collections.abc import Callable

from llmbox.effects.ledger import Ledger
from llmbox.history.program_changes import ProgramChanges


class Report:
    def __init__(
        self, ledger: Ledger, changes: ProgramChanges, tell_person: Callable[[str], None]
    ) -> None:
        self.ledger, self.changes = ledger, changes
        self._tell_person = tell_person
        self.warnings: list[str] = []
        self._topics: set[str] = set()

    def warn(self, text: str) -> None:
        text = self.ledger.mask(text)
        if text not in self.warnings:
            self.warnings.append(text)
            self._tell_person(text)

    def warn_once(self, topic: str, text: str) -> None:
        if topic not in self._topics:
            self._topics.add(topic)
            self.warn(text)
