"""What git ignores."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from llmbox.sources import globs
from llmbox.sources.text import Decoder


class _Rule(NamedTuple):
    matches: Callable[[list[str]], object]
    only_folders: bool
    ignores: bool


def covers(files: Sequence[tuple[int, bytes]], names: list[str], is_folder: bool) -> bool:
    """For a path whose own folder is not ignored.

    Each file comes with how many of the names lead to its folder, outermost first.
    """
    for depth, data in reversed(files):
        below = names[depth:]
        for rule in reversed(_rules(data)):
            if (is_folder or not rule.only_folders) and rule.matches(below):
                return rule.ignores
    return False


@functools.lru_cache(64)
def _rules(data: bytes) -> list[_Rule]:
    return list(filter(None, map(_rule, Decoder().decode(data, final=True).splitlines())))


def _rule(line: str) -> _Rule | None:
    text = line.rstrip(" ")
    text += " " if text != line and text.endswith("\\") else ""
    pattern = text.removeprefix("!").removesuffix("/")
    if not pattern or text.startswith("#"):
        return None
    kind = text.endswith("/"), not text.startswith("!")
    try:
        if "/" in pattern:
            return _Rule(globs.Glob(pattern.removeprefix("/").split("/")).matches, *kind)
        name = globs.any_name([pattern])
    except re.error:  # git, too, passes over a pattern that makes no sense
        return None
    return _Rule(lambda names: name.match(names[-1]), *kind)
