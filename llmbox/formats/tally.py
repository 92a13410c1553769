"""Something that can happen on many lines, to be said once, with a count and an example."""

from llmbox.formats.content import Content
from llmbox.system.wording import count, cut

_EXAMPLE_SIZE = 60


class Tally:
    """`what` follows the count, and `advice` the example."""

    def __init__(self, content: Content, noun: str, what: str, advice: str) -> None:
        self._content, self._noun, self._what, self._advice = content, noun, what, advice
        self.count, self._first = 0, ""

    def add(self, line: int, example: str) -> None:
        self._first = self._first or f"line {line:,}, {quoted(example.strip())}"
        self.count += 1

    def say(self) -> None:
        if self.count:
            first = f"the first is {self._first}" if self.count > 1 else self._first
            message = f"{count(self.count, self._noun)} {self._what} ({first}). {self._advice}"
            self._content.warn(f"{self._noun}s {self._what}", message.strip())
            self.count = 0


def quoted(text: str) -> str:
    return repr(cut(text, _EXAMPLE_SIZE))
