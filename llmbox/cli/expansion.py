"""Notices a glob that the shell expanded. Its flag would take only the first match."""

import glob
import os
import shlex
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

from llmbox.errors import UsageError
from llmbox.system.wording import some

_TAKING_GLOBS = ("--mount", "--hide", "--reveal")
_TAKING_FILES = (*_TAKING_GLOBS, "--image")
_MOST_SPELLED_OUT = 5


def refuse_stray_files(arguments: Sequence[str]) -> None:
    """Raises UsageError if a flag's file is followed by others, which would join the prompt."""
    arguments = [*takewhile("--".__ne__, arguments)]
    for at, flag in enumerate(arguments[:-2]):
        if flag not in _TAKING_FILES or not os.path.lexists(first := arguments[at + 1]):
            continue
        strays = [*takewhile(partial(_is_beside, first), arguments[at + 2 :])]
        if arguments[0] == "run" and not {"-e", "--eval"} & {*arguments}:
            is_named_earlier = not arguments[1].startswith("-")
            strays = strays if is_named_earlier else strays[:-1]  # the last is the script
        if strays:
            raise UsageError(
                f"{flag} takes one path, so it would leave out {some(strays, 3)}."
                f" {_way_out(flag, [first, *strays])}"
            )


def _is_beside(first: str, word: str) -> bool:
    """Whether one glob could have given both. A name inside the first is covered by it."""
    is_inside = os.path.abspath(word).startswith(os.path.join(os.path.abspath(first), ""))
    return os.path.lexists(word) and not (word.startswith("-") or is_inside)


def _way_out(flag: str, paths: list[str]) -> str:
    start = os.path.commonprefix(paths).rstrip("0123456789")  # noqa: RUF071
    end = os.path.commonprefix([each[len(start) :][::-1] for each in paths])[::-1]  # noqa: RUF071
    pattern = f"{glob.escape(start)}*{glob.escape(end.lstrip('0123456789'))}"
    if flag in _TAKING_GLOBS and set(glob.glob(pattern)) == set(paths):
        return f"Put the glob in quotes: {flag} {shlex.quote(pattern)}"
    repeated = " ".join(f"{flag} {shlex.quote(each)}" for each in paths[:_MOST_SPELLED_OUT])
    how = "Put a glob in quotes, or repeat the flag" if flag in _TAKING_GLOBS else "Repeat the flag"
    return f"{how}: {repeated}{' …' * (len(paths) > _MOST_SPELLED_OUT)}"
