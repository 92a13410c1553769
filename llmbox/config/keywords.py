"""Checks the type of a Python keyword, at the edge, so that the error can name it."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, get_args, get_origin

from llmbox.errors import KeywordError, UsageError

_WORDS = {bool: "True or False", int: "a whole number", float: "a number", str: "a string"}
_WORDS |= {os.PathLike: "a path", Mapping: "a dict"}


def checked(keyword: str, value: Any, annotation: Any) -> Any:
    kinds = tuple(get_origin(each) or each for each in get_args(annotation) or [annotation])
    fits = isinstance(value, kinds) or (float in kinds and isinstance(value, int))
    if not fits or (isinstance(value, bool) and bool not in kinds):
        raise KeywordError(keyword, " or ".join(filter(None, map(_WORDS.get, kinds))), value)
    return value


def listed(keyword: str, value: Any, kinds: tuple[type, ...]) -> list[Any]:
    """A lone string is a sequence too, and its first item, "/", would be a mount."""
    if isinstance(value, str | os.PathLike):
        raise UsageError(f"{keyword} takes a list: {keyword}=[{value!r}]")
    wanted = "a list of paths" if os.PathLike in kinds else "a list of strings"
    if not isinstance(value, Sequence):
        raise KeywordError(keyword, wanted, value)
    for item in value:
        if not isinstance(item, kinds):
            raise KeywordError(keyword, wanted, item)
    return list(value)
