"""The quick way through a block of CSV: if it is regular, its cells, without visiting one of them.

Regular is RFC 4180 with every row of the same width. Anything else goes to delimited.py, which
gives the same cells for the same text.
"""

from llmbox.formats.parts import SEPARATOR, Run

_QUOTED = b"\0"  # stands for a quoted stretch


class Regular:
    def __init__(self, delimiter: str, width: int) -> None:
        self._delimiter, self._width = delimiter.encode(), width
        self._separating = bytes.maketrans(self._delimiter + b"\n", SEPARATOR * 2)
        self._content = bytes(set(range(256)) - set(self._delimiter + b"\r\n"))

    def run(self, block: bytes) -> Run | None:
        """The block is whole lines."""
        parts = block.split(b'"')
        if len(parts) % 2 == 0 or SEPARATOR in block or _QUOTED in block:
            return None
        outside = _QUOTED.join(parts[::2])
        if not (rows := self._count_rows(outside)):
            return None
        cells = outside.translate(self._separating, b"\r")
        if len(parts) == 1:
            return Run(cells, rows)
        inside = _QUOTED.join(parts[1::2])
        breaks = inside.count(b"\n") + inside.count(b"\r") - inside.count(b"\r\n")
        if (breaks and any(map(self._may_be_rows, parts[1::2]))) or not _unquote(parts, cells):
            return None
        return Run(b"".join(parts), rows + breaks)

    def _count_rows(self, outside: bytes) -> int:
        """0 unless all have the width, and end alike."""
        shape = outside.translate(None, self._content)
        ending = b"\r\n" if outside.endswith(b"\r\n") else b"\n"
        row = self._delimiter * (self._width - 1) + ending
        count = len(shape) // len(row)
        fits = shape == row * count and outside.endswith(ending)
        return count if fits and (ending == b"\n" or outside.count(ending) == count) else 0

    def _may_be_rows(self, quoted: bytes) -> bool:
        """Two stray quotes make one cell of all the rows between them."""
        breaks = quoted.count(b"\n") or quoted.count(b"\r")
        return breaks > 0 and quoted.count(self._delimiter) >= (self._width - 1) * breaks


def _unquote(parts: list[bytes], cells: bytes) -> bool:
    """Puts the separated text back among the quoted stretches, if each is a whole cell."""
    doubled = parts[2:-1:2].count(b"")
    quoted = len(parts) // 2 - doubled
    opened = cells.count(SEPARATOR + _QUOTED) + cells.startswith(_QUOTED)
    if not quoted == opened == cells.count(_QUOTED + SEPARATOR):
        return False
    between = cells.split(_QUOTED)
    parts[::2] = [between[0], *(each or b'"' for each in between[1:])] if doubled else between
    return True
