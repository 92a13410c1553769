"""Drops the lines that hold none of some strings, without decoding or even finding most of them.

Python can search as fast, but spends longer on each match than ripgrep does on the bytes between
two. So the loop is in sieve.js, in an isolate that runs nothing else.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from llmbox.formats.isolate import loaded, one_at_a_time
from llmbox.reader.ranges import require

_ROOM = 2 << 20
_INPUT, _OUTPUT = 64, 128 + _ROOM  # as in sieve.js, where the first word is the size
_MAX_NEEDLE = 64


class Sieve:
    """Pieces can be cut anywhere, since what is before the first \\n and after the last is kept.

    `any_case` is for ASCII. With `keep_count`, each line that is dropped leaves an empty one.
    With `starts`, a pattern for the first line of an entry, it keeps or drops whole entries.
    With `unwanted`, it drops the lines that start with that pattern, and takes no needles.
    """

    def __init__(
        self,
        needles: Sequence[str],
        any_case: bool,
        keep_count: bool,
        starts: str = "",
        unwanted: str = "",
    ) -> None:
        wanted = [list(each.encode()[:_MAX_NEEDLE]) for each in needles]
        settings = [wanted, any_case, keep_count, starts, unwanted]
        with one_at_a_time:
            self._isolate, self._memory = loaded(Path(__file__).with_suffix(".js"))
            self._function = self._isolate.evaluate(f"sieve.sieve(...{json.dumps(settings)})")
        self._size, self._input = self._memory[:4].cast("i"), self._memory[_INPUT:][:_ROOM]

    def sift(self, piece: bytes) -> bytes:
        if len(piece) > _ROOM:
            return piece
        with one_at_a_time:
            self._input[: len(piece)] = piece
            return self._run(len(piece))

    def read(self, descriptor: int, at: int, most: int) -> tuple[int, bytes]:
        """Saves a copy. Also says how many bytes it read."""
        require(descriptor, at, min(most, _ROOM))
        with one_at_a_time:
            count = os.preadv(descriptor, [self._input[:most]], at)
            return count, self._run(count)

    def _run(self, count: int) -> bytes:
        self._size[0] = count
        self._isolate.call_until_false(self._function)
        return bytes(self._memory[_OUTPUT : _OUTPUT + self._size[0]])
