"""The head and tail of an output, redacted before they are clipped."""

import time

from llmbox.redaction.redactor import Redactor
from llmbox.system.clipping import Clipper

_MARGIN = 1 << 15  # that is read beyond each cut, so that a value across it is seen whole
_FREE_SECONDS, _SHARE_OF_TIME = 0.005, 0.1  # that may go on showing lines early


class Excerpt:
    """However long the output is, only its ends are searched."""

    def __init__(self, redactor: Redactor, limit: int, why: str = " (--max-output)") -> None:
        self._redactor = redactor
        self._raw = Clipper(2 * (limit + _MARGIN))
        self._clipper = Clipper(limit, why)
        self._allowance = 0
        self.lines_taken = 0
        self._began, self._spent = time.monotonic(), 0.0
        self._looked_at = 0

    def add(self, text: str) -> None:
        self._raw.add(text)

    def allow(self, total: int) -> None:
        """Up to so much in all, text that comes next is kept whole."""
        if more := total - self._allowance:
            self._allowance, is_early = total, len(self._raw.head) <= self._clipper.head_size
            self._raw.widen(more, more)
            self._clipper.widen(more * is_early, more * (not is_early))

    def take_new_lines(self) -> str:
        """Those of the head that are complete, to show while the script runs."""
        now, head = time.monotonic(), self._raw.head[: self._clipper.head_size]
        end = head.rfind("\n") + 1
        if end <= self._looked_at or self._spent > _FREE_SECONDS + _SHARE_OF_TIME * (
            now - self._began
        ):
            return ""
        text = self._redactor(head[:end])[: self._clipper.head_size]
        lines = text.split("\n")[self.lines_taken : -1]
        self._looked_at, self.lines_taken = end, self.lines_taken + len(lines)
        self._spent += time.monotonic() - now
        return "".join(f"{line}\n" for line in lines)

    def finish(self) -> Clipper:
        head, left_out, tail = self._raw.parts()
        self._redactor.take_as_data(head + tail)
        if not left_out:
            self._clipper.add(self._redactor(head + tail))
            return self._clipper
        pieces = head[:-_MARGIN], f"{head[-_MARGIN:]}\n{tail[:_MARGIN]}", tail[_MARGIN:]
        first, _, last = self._redactor.pieces(pieces)
        self._clipper.add(first)
        self._clipper.skip(left_out + 2 * _MARGIN)
        self._clipper.add(last)
        return self._clipper
