"""Checks the type of a Python keyword, at the edge, so that the error can name it."""

import math
import os
import sys
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, get_args, get_origin

from llmbox.errors import KeywordError, UsageError

_WORDS = {bool: "True or False", int: "a whole number", float: "a number", str: "a string"}
_WORDS |= {os.PathLike: "a path", Mapping: "a dict"}


def checked(keyword: str, value: Any, annotation: Any) -> Any:
    """0, 1 and None do for a switch, and 5.0 for a whole number. "false" is no switch."""
    kinds = tuple(get_origin(each) or each for each in get_args(annotation) or [annotation])
    if kinds == (bool,) and not isinstance(value, str | bytes | os.PathLike):
        return bool(value)
    if isinstance(value, kinds):
        return value
    if isinstance(value, Real) and float in kinds:
        return float(value)
    if isinstance(value, Real) and int in kinds:  # infinity serves as no limit on rounds
        return int(number) if math.isfinite(number := float(value)) else sys.maxsize
    if not value and type(None) in kinds:
        return None
    raise KeywordError(keyword, " or ".join(filter(None, map(_WORDS.get, kinds))), value)


def listed(keyword: str, value: Any, kinds: tuple[type, ...]) -> list[Any]:
    """A lone string is a sequence too, and its first item, "/", would be a mount."""
    if isinstance(value, str | os.PathLike):
        raise UsageError(f"{keyword} takes a list: {keyword}=[{value!r}]")
    wanted = "a list of paths" if os.PathLike in kinds else "a list of strings"
    if value and (isinstance(value, Mapping) or not isinstance(value, Iterable)):
        raise KeywordError(keyword, wanted, value)
    for item in (items := list(value or ())):
        if not isinstance(item, kinds):
            raise KeywordError(keyword, wanted, item)
    return items
