"""A run as it is stored, resumed and reported."""

import json
import os
import time
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from typing import Any, Self, get_args, get_origin

from llmbox.charts.chart import Chart
from llmbox.effects.evidence import Citation
from llmbox.effects.receipt import Listed
from llmbox.outcomes import Round, Usage
from llmbox.providers.protocol import Message

JSON_VERSION = 1
INTERRUPTED = "Interrupted."


@dataclass(frozen=True)
class Record:
    prompt: str | None = None  # None for a script that was run with no model
    id: str = field(default_factory=lambda: os.urandom(4).hex())
    started: float = field(default_factory=time.time)
    folder: str = field(default_factory=os.getcwd)
    provider: str | None = None
    model: str | None = None
    system: str = ""
    messages: tuple[Message, ...] = ()  # the whole conversation, with the runs that it continues
    continues: str | None = None  # the id of the last of those
    context_tokens: int = 0
    rounds: tuple[Round, ...] = ()
    answer: str | None = None
    answer_is_json: bool = False
    error: str | None = None
    usage: Usage = field(default_factory=Usage)
    receipt: Listed = field(default_factory=dict)
    files_read: tuple[str, ...] = ()  # here or in the runs that it continues
    hints: dict[str, str] = field(default_factory=dict)  # how to grant again what it had
    citations: tuple[Citation, ...] = ()
    untraced: tuple[str, ...] = ()  # figures in the answer
    charts: tuple[Chart, ...] = ()

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        run: Self = revive(cls, stored)
        return run

    def report(self, receipt: Listed) -> dict[str, Any]:
        """What --json prints."""
        answer = json.loads(self.answer) if self.answer and self.answer_is_json else self.answer
        return {
            "version": JSON_VERSION,
            "id": self.id,
            "answer": answer,
            **({} if self.error is None else {"error": self.error}),
            "rounds": [asdict(each) for each in self.rounds],
            "usage": asdict(self.usage),
            "receipt": receipt,
            "evidence": [asdict(each.evidence) for each in self.citations],
            "untraced": [*self.untraced],
        }


def revive(kind: Any, stored: Any) -> Any:
    """The reverse of `asdict`. A field that was added since it was stored takes its default."""
    if get_origin(kind) is tuple:
        return tuple(revive(get_args(kind)[0], each) for each in stored)
    if isinstance(kind, type) and is_dataclass(kind):
        kinds = {each.name: each.type for each in fields(kind)}
        return kind(**{name: revive(kinds[name], value) for name, value in stored.items()})
    return stored
