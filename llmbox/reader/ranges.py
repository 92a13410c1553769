"""Reading a file at a place, where the parent may first have to fetch those bytes."""

import os
from collections.abc import Callable
from typing import Self

BLOCK = 1 << 18


class Sparse(int):
    """The descriptor of a file that has holes until `fill` is called for their blocks."""

    fill: Callable[[int, int], None]
    filled: set[int]

    def __new__(cls, descriptor: int, fill: Callable[[int, int], None]) -> Self:
        made = super().__new__(cls, descriptor)
        made.fill, made.filled = fill, set()
        return made


def require(descriptor: int, at: int, size: int) -> None:
    """Call it before any reading of those bytes."""
    if isinstance(descriptor, Sparse) and size > 0:
        blocks = range(at // BLOCK, (at + size - 1) // BLOCK + 1)
        if missing := [each for each in blocks if each not in descriptor.filled]:
            descriptor.fill(missing[0], missing[-1])
            descriptor.filled.update(blocks)


def pread(descriptor: int, size: int, at: int) -> bytes:
    require(descriptor, at, size)
    return os.pread(descriptor, size, at)
