"""Keeps the head and tail of a long output, in constant memory."""


class Clipper:
    def __init__(self, limit: int, why: str = " (--max-output)") -> None:
        self._why = why
        self.head_size, self._tail_size = limit // 2, limit - limit // 2
        self.head = ""
        self._tail = ""
        self._left_out = 0

    @property
    def is_cut(self) -> bool:
        return self._left_out > 0 or len(self._tail) > self._tail_size

    def add(self, text: str) -> str:
        """Returns the part that went into the head, and so can be shown at once."""
        kept = text[: self.head_size - len(self.head)]
        self.head += kept
        self._tail += text[len(kept) :]
        if len(self._tail) > 2 * self._tail_size:
            self._trim()
        return kept

    def widen(self, head: int, tail: int) -> None:
        self.head_size += 0 if self._tail else head
        self._tail_size += tail

    def skip(self, size: int) -> None:
        """So many characters are missing here."""
        self._left_out += len(self._tail) + size
        self.head_size, self._tail = len(self.head), ""

    def parts(self) -> tuple[str, int, str]:
        """The head, the size of the gap, and the tail."""
        self._trim()
        return self.head, self._left_out, self._tail

    def rest(self) -> str:
        """What follows the head."""
        self._trim()
        gap = f"\n[… {self._left_out:,} characters left out{self._why} …]\n"
        return gap + self._tail if self._left_out else self._tail

    def text(self) -> str:
        return self.head + self.rest()

    def _trim(self) -> None:
        self._left_out += max(0, len(self._tail) - self._tail_size)
        self._tail = self._tail[-self._tail_size :]


def clip(text: str, limit: int) -> str:
    clipper = Clipper(limit, why="")
    return clipper.add(text) + clipper.rest()
