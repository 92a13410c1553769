"""Replaces known credentials in text, however they are escaped."""

import asyncio
import heapq
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

from llmbox.redaction.spellings import Spellings

STEP = 1 << 17  # characters that take some 30 ms at worst


class Mask:
    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._replacements: dict[str, str] = {}
        self._spellings: dict[str, Spellings] = {}
        self.add(replacements)

    def add(self, replacements: Mapping[str, str]) -> None:
        self._replacements |= replacements
        self._spellings = {value: Spellings(value) for value in replacements} | self._spellings

    def __call__(self, text: str) -> str:
        return self._replace(text, len(text))[0] if self._spellings else text

    def split(self, text: str) -> tuple[str, str]:
        """For text that has more to come: what can be shown, masked, and what must wait."""
        if not self._spellings:
            return text, ""
        return self._replace(text, min(each.unfinished(text) for each in self._spellings.values()))

    def whole_part(self, text: str) -> str:
        """For text that breaks off: all of it but what may be the start of a value."""
        return text[: len(text) - len(self.split(text)[1])]

    def pieces(self, pieces: Sequence[str]) -> list[str]:
        """They are read as one text. A value that spans two goes with the first."""
        text, masked, done = "".join(pieces), [], 0
        spans = [(x, -y) for each in self._spellings for x, y, _ in self._find(each, text)]
        for end in accumulate(map(len, pieces)):
            end = max([done, end, *(stop for start, stop in spans if start < end)])
            masked.append(self(text[done:end]))
            done = end
        return masked

    async def in_steps(self, pieces: Iterable[str]) -> AsyncIterator[str]:
        """The event loop gets its turn between two pieces."""
        held = ""
        for number, piece in enumerate(pieces):
            if number:
                await asyncio.sleep(0)
            shown, held = self.split(held + piece)
            yield shown
        yield self(held)

    async def long(self, text: str) -> str:
        if len(text) <= STEP or not self._spellings:
            return self(text)
        pieces = (text[at : at + STEP] for at in range(0, len(text), STEP))
        return "".join([each async for each in self.in_steps(pieces)])

    def _replace(self, text: str, cut: int) -> tuple[str, str]:
        """The cut moves back if it is in the middle of a value."""
        pieces, done = [], 0
        found = heapq.merge(*(self._find(value, text) for value in self._spellings))
        for start, minus_end, shown in found:
            if start < done:
                continue
            if -minus_end > cut:
                cut = min(cut, start)
                break
            pieces += [text[done:start], shown]
            done = -minus_end
        return "".join([*pieces, text[done:cut]]), text[cut:]

    def _find(self, value: str, text: str) -> Iterator[tuple[int, int, str]]:
        """The end is negated so that, of two that start together, the longer sorts first."""
        shown = self._replacements[value]
        return ((each.start(), -each.end(), shown) for each in self._spellings[value].find(text))
