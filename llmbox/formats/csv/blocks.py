"""UTF-8 as blocks of whole lines, which can also be taken a line at a time, and put back."""

import re
from collections import deque
from collections.abc import Iterator

from llmbox.sources.content import MAX_RECORD_MB, Content

_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n|\Z)")


class Blocks:
    def __init__(self, content: Content, text: Iterator[bytes]) -> None:
        self._blocks = _blocks(content, text)
        self.block, self.at = b"", 0
        self._before = 0
        self.lines: deque[str] = deque()  # that were put back, and come before `at`

    @property
    def done(self) -> int:
        """How many bytes have been taken."""
        return self._before + self.at

    def has_more(self) -> bool:
        if not self.lines and self.at == len(self.block):
            self._before += len(self.block)
            self.block, self.at = b"", 0
            self.block = next(self._blocks, b"")
        return bool(self.lines or self.block)

    def next_line(self) -> str:
        if self.lines or not self.has_more():
            return self.lines.popleft() if self.lines else ""
        found = _LINE.match(self.block, self.at)
        assert found
        self.at = found.end()
        return found[0].decode()

    def put_back(self, lines: list[str]) -> None:
        self.lines.extendleft(reversed(lines))


def _blocks(content: Content, text: Iterator[bytes]) -> Iterator[bytes]:
    rest = bytearray()
    for piece in text:
        if end := (piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1):
            yield b"".join([rest, memoryview(piece)[:end]])
            rest.clear()
        rest += memoryview(piece)[end:]
        if len(rest) > MAX_RECORD_MB << 20:
            raise content.error("EFBIG", f"it has a record longer than {MAX_RECORD_MB} MB")
    if rest:
        yield bytes(rest)
