"""The one glob engine: for scripts' patterns, --hide and --reveal, and .gitignore.

A pattern is matched a name at a time, by fnmatch's expressions. Neither step backtracks, so no
pattern can tie up the parent.
"""

import fnmatch
import re
from collections.abc import Iterable, Sequence

ANY_DEPTH = "**"
State = frozenset[int]  # how many of the pattern's segments the names so far may have used up

_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "xdigit": "0-9a-fA-F",
    "lower": "a-z",
    "upper": "A-Z",
    "blank": " \t",
    "space": " \t\n\r\f\v",
    "word": "a-zA-Z0-9_",
    "cntrl": "\0-\x1f\x7f",
    "graph": '"-~!',
    "print": " -~",
    "punct": '"-/!:-@[-\\^-`{-~',
    "ascii": "\0-\x7f",
}
_SPECIAL = re.compile(r"\\(.)|\[([!^]?)(\]?+(?:\[:\w+:\]|\\.|[^\]])*+)\]|\[", re.DOTALL)
_digit_runs = re.compile(r"([0-9]{1,40})").split


class Glob:
    """`**` stands for any number of folders, or at the end for everything inside.

    With `skips_dots`, as in a shell, a wildcard does not match a dot at the start of a name.
    """

    def __init__(self, segments: Sequence[str], skips_dots: bool = False) -> None:
        self._segments = segments
        self._tests = [re.compile(_expression(each, skips_dots)).match for each in segments]
        self.start = self._with_skips([0])

    def step(self, state: State, name: str, may_descend: bool = True) -> State:
        """Empty once nothing further down can match. `may_descend` is whether `**` may go in."""
        reached = []
        for index in state:
            if index < len(self._segments) and self._tests[index](name):
                is_deep = self._segments[index] == ANY_DEPTH
                reached += [index] if is_deep and may_descend else []
                reached += [index + 1] if not is_deep or index + 1 == len(self._segments) else []
        return self._with_skips(reached)

    def is_match(self, state: State) -> bool:
        return len(self._segments) in state

    def matches(self, names: Iterable[str]) -> bool:
        state = self.start
        for name in names:
            if not (state := self.step(state, name)):
                break
        return self.is_match(state)

    def _with_skips(self, reached: list[int]) -> State:
        found = set()
        for index in reached:
            while index not in found:
                found.add(index)
                index += index < len(self._segments) - 1 and self._segments[index] == ANY_DEPTH
        return frozenset(found)


def any_name(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(_expression(each, False) for each in patterns) or "(?!)")


def alternatives(pattern: str, limit: int) -> list[str]:
    """Expands braces. Raises ValueError past the limit, unless that is 0."""
    if "{" not in pattern:
        return [pattern]
    import bracex

    try:
        return bracex.expand(pattern, keep_escapes=True, limit=limit)
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError(f"its braces nest too deeply, or give over {limit:,} patterns") from None


def split(pattern: str) -> tuple[str, list[str]]:
    """The leading plain folders, and the segments from the first wildcard on."""
    segments = pattern.split("/")
    wild = (index for index, each in enumerate(segments) if any(mark in each for mark in "*?[{"))
    first = next(wild, len(segments))
    plain = "/".join(segments[:first]) or ("/" if pattern.startswith("/") else ".")
    return plain, [each for each in segments[first:] if each not in ("", ".")]


def natural(path: str) -> list[str | int]:
    """A sort key that puts app.log.2 before app.log.10."""
    parts: list[str | int] = _digit_runs(path)
    parts[1::2] = map(int, parts[1::2])
    return parts


def escape(name: str) -> str:
    return re.sub(r"[*?[\\]", r"\\\g<0>", name)


def unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def _expression(segment: str, skips_dots: bool) -> str:
    start = r"(?!\.)" if skips_dots and not segment.startswith((".", r"\.")) else ""
    return start + fnmatch.translate(_SPECIAL.sub(_in_fnmatch, segment))


def _in_fnmatch(found: re.Match[str]) -> str:
    """It lacks backslashes, `[^a]` and `[[:digit:]]`."""
    if escaped := found[1] or (found[0] == "[" and "["):
        return f"[{escaped}]" if escaped in "*?[" else escaped
    members = re.sub(r"\[:(\w+):\]", lambda each: _CLASSES.get(each[1], ""), unescape(found[3]))
    return f"[{'!' if found[2] else ''}{members}]"


def names_in(path: str) -> list[str]:
    return [name for name in path.split("/") if name not in ("", ".")]
