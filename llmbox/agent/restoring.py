"""Puts the real values back into what the model says to the person."""

import re
from collections.abc import Iterator

from llmbox.agent.events import Answer, Event, Script
from llmbox.providers.protocol import Text
from llmbox.redaction.redactor import Redactor

_UNFINISHED = re.compile(r"[A-Z]{1,6}(?:_[0-9a-f]{0,8}(?:_u?r?)?)?\Z")


class Restorer:
    def __init__(self, redactor: Redactor, is_json: bool) -> None:
        self._redactor, self._is_json = redactor, is_json
        self._held = ""  # the end of the reply so far, if it may be the start of a placeholder

    def events_for(self, event: Event) -> Iterator[Event]:
        restore = self._redactor.vault.restore
        if isinstance(event, Text) and self._redactor.vault.values:
            text = self._held + event.text
            end = found.start() if (found := _UNFINISHED.search(text)) else len(text)
            self._held = text[end:]
            yield Text(restore(text[:end]))
            return
        if self._held:
            yield Text(restore(self._held))
            self._held = ""
        if isinstance(event, Answer):
            yield Answer(
                restore(event.text, self._is_json),
                self._redactor.restored_within(event.citations),
                event.untraced,
            )
        elif isinstance(event, Script):
            yield Script(event.number, event.code, restore(event.prose))
        else:
            yield event
