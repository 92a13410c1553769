"""A run as it is stored, resumed and reported."""

import json
import os
import time
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from llmbox import records
from llmbox.images import Image
from llmbox.providers.protocol import Message, Usage
from llmbox.records import Receipt, Round

JSON_VERSION = 1
_LISTS = {
    "read": records.Read,
    "written": records.Written,
    "requests": records.Requested,
    "denied": records.Denied,
    "skipped": records.Effect,
}


@dataclass(frozen=True)
class Run:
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
    receipt: Receipt = field(default_factory=Receipt)

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        receipt = stored["receipt"]
        lists: dict[str, Any] = {
            k: tuple(kind(**e) for e in receipt.get(k, ())) for k, kind in _LISTS.items()
        }
        parts: dict[str, Any] = {
            "messages": tuple(_message(**each) for each in stored["messages"]),
            "rounds": tuple(Round(**each) for each in stored["rounds"]),
            "usage": Usage(**stored["usage"]),
            "receipt": Receipt(**lists, totals=records.Totals(**receipt["totals"])),
        }
        return cls(**stored | parts)

    def report(self) -> dict[str, Any]:
        """What --json prints."""
        answer = json.loads(self.answer) if self.answer and self.answer_is_json else self.answer
        return {
            "version": JSON_VERSION,
            "id": self.id,
            "answer": answer,
            **({} if self.error is None else {"error": self.error}),
            "rounds": [asdict(each) for each in self.rounds],
            "usage": asdict(self.usage),
            "receipt": asdict(self.receipt),
        }


def _message(images: list[dict[str, str]], **fields: Any) -> Message:
    return Message(images=tuple(Image(**each) for each in images), **fields)
