"""A text without the colour codes and escapes that would come between a name and its value."""

import re
from bisect import bisect_right

from llmbox.redaction.spans import Span

_HINTS = ("\x1b", "\\x", "\\u001", "033[", "\\e[", "%5B", "%5b")
COLOURS = r"(?:\x1b|\\{1,4}(?:x1[bB]|u001[bB]|033|e)|#033)\[[\d;]{0,20}[mK]"
# As nginx and forms write " ' [ \ and ]
COLOURS_AND_ESCAPES = COLOURS + r"|(?:\\{1,4}x|%(?=5[BbDd]))(?P<code>2[27]|5[B-Db-d])"


class Plain:
    def __init__(self, original: str, disguises: str) -> None:
        self._starts, self._shifts = [0], [0]  # where each stretch begins, and how far it has moved
        is_disguised = any(each in original for each in _HINTS)
        self.text = re.sub(disguises, self._undo, original) if is_disguised else original

    def in_original(self, span: Span) -> Span:
        if len(self._starts) == 1:
            return span
        may_end_in_escape = self.text[span.end - 1] in "\"'[\\]"
        end = self._place(span.end) if may_end_in_escape else self._place(span.end - 1) + 1
        return span._replace(start=self._place(span.start), end=end)

    def _place(self, at: int) -> int:
        return at + self._shifts[bisect_right(self._starts, at) - 1]

    def _undo(self, found: re.Match[str]) -> str:
        plain = chr(int(found["code"], 16)) if found.lastgroup else ""
        self._shifts.append(self._shifts[-1] + len(found[0]) - len(plain))
        self._starts.append(found.end() - self._shifts[-1])
        return plain
