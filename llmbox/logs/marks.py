"""How far a cursor has got in one file. This is part of the state file's format."""

from typing import Any, NamedTuple

MISSES = 3  # runs for which a mark is kept, since a file can be out of sight in mid-rotation


class Mark(NamedTuple):
    """Sizes and offsets are of the file's bytes once unpacked, so they outlast compression."""

    path: str
    inode: str
    head_size: int
    head: str  # the digest of its first bytes
    offset: int = 0  # of the start of a line
    tail: str = ""  # the digest of the bytes just before that
    line: int = 0  # how many lines are before it
    skip: int = 0  # and how many after it were delivered too
    packed: str = ""  # a compressed file's size and time
    is_done: bool = False  # to its end, as it then was
    is_live: bool = False  # it was still being written
    misses: int = 0  # runs since it was last found

    @classmethod
    def all_of(cls, stored: list[dict[str, Any]]) -> list["Mark"]:
        """Raises TypeError if they are not marks."""
        marks, kinds = [cls(**each) for each in stored], tuple(cls.__annotations__.values())
        is_sound = all(tuple(map(type, x)) == kinds and min(x.offset, x.skip) >= 0 for x in marks)
        if not (is_sound and isinstance(stored, list)):
            raise TypeError
        return marks
