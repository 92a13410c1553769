"""Text as blocks of whole lines, which can also be taken a line at a time, and put back."""

from collections import deque
from collections.abc import Iterator
from io import StringIO

from llmbox.sources.content import MAX_RECORD_MB, Content

_BLOCK_SIZE = 1 << 17


class Blocks:
    def __init__(self, content: Content, text: Iterator[str]) -> None:
        self._blocks = _blocks(content, text)
        self.lines: deque[str] = deque()  # what is left of a block that was opened

    def next_block(self) -> str:
        return next(self._blocks, "")

    def open(self, block: str) -> None:
        self.lines.extend(StringIO(block, newline=""))

    def next_line(self) -> str:
        if not self.lines:
            self.open(self.next_block())
        return self.lines.popleft() if self.lines else ""

    def put_back(self, lines: list[str]) -> None:
        self.lines.extendleft(reversed(lines))


def _blocks(content: Content, text: Iterator[str]) -> Iterator[str]:
    """Whole lines, and if that is easily done, whole records."""
    rest = ""
    for piece in text:
        for start in range(0, len(piece), _BLOCK_SIZE):
            more = piece[start : start + _BLOCK_SIZE]
            if end := max(more.rfind("\n"), more.rfind("\r", 0, -1)) + 1:
                whole = rest + more
                end = _outside_quotes(whole, len(rest) + end)
                yield whole[:end]
                rest = whole[end:]
            else:
                rest += more
            if len(rest) > MAX_RECORD_MB << 20:
                raise content.error("EFBIG", f"it has a record longer than {MAX_RECORD_MB} MB")
    if rest:
        yield rest


def _outside_quotes(text: str, end: int) -> int:
    """The end of a line with an even number of quotes before it, at or a little before `end`."""
    at, is_inside = end, text.count('"', 0, end) % 2
    for _ in range(20):
        if not is_inside or not (earlier := text.rfind("\n", 0, at - 1) + 1):
            break
        at, is_inside = earlier, (is_inside + text.count('"', earlier, at)) % 2
    return end if is_inside else at
