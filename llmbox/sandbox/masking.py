"""Keeps credentials out of what a script prints. A courtesy: a script can always disguise one."""

import json
import re
from collections.abc import Mapping

SHORTEST_MASKED = 8  # a shorter value would also be found in innocent text


class Mask:
    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._replacements: dict[str, str] = {}
        self.add(replacements)

    def add(self, replacements: Mapping[str, str]) -> None:
        self._replacements |= {
            spelling: shown
            for value, shown in replacements.items()
            for spelling in (value, json.dumps(value, ensure_ascii=False)[1:-1])
        }
        longest_first = sorted(self._replacements, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def __call__(self, text: str) -> str:
        if not self._replacements:
            return text
        return self._pattern.sub(lambda found: self._replacements[found[0]], text)

    def split(self, text: str) -> tuple[str, str]:
        """For text that has more to come: what can be shown, masked, and what must wait."""
        cut = min((_unfinished(text, value) for value in self._replacements), default=len(text))
        if cut < len(text):  # not in the middle of a whole value
            spans = (found.span() for found in self._pattern.finditer(text))
            cut = next((start for start, end in spans if start < cut < end), cut)
        return self(text[:cut]), text[cut:]


def _unfinished(text: str, value: str) -> int:
    """Where the text ends with the start of the value; or its length."""
    at = max(-1, len(text) - len(value))
    while (at := text.find(value[0], at + 1)) >= 0:
        if value.startswith(text[at:]):
            return at
    return len(text)
