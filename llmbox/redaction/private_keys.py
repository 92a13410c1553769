"""Finds private keys, whole or in part, also where a log has put a prefix on each line."""

import re
from collections.abc import Iterator
from itertools import pairwise

from llmbox.redaction.spans import Span, length_of, unescaped

_MARKER = r"-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_LINE_BREAK = r"""(?:\\++[nr]|[\s'"+,]){0,80}+"""  # also in a quoted or printed string
_LINES = rf"(?:{_LINE_BREAK}(?:[A-Za-z0-9+/=]{{16,}}+|(?:Proc-Type|DEK-Info): [\w,-]+))*+"
_LONGEST = 16_000
_BASE64 = r"(?<![\w+/=\\-])[A-Za-z0-9+/]{16,76}+={0,2}(?![\w-])"
_FULL_WIDTHS = (64, 70)  # of PEM's lines, and of OpenSSH's
_LONGEST_PREFIX = 300


def find(text: str) -> Iterator[Span]:
    yield from _by_markers(text)
    yield from _by_widths(text)


def lines_of(key: str) -> list[str]:
    """So that each is known if it is later printed alone."""
    has_marker = "PRIVATE KEY" in key
    return [*filter(_is_random, re.findall(_BASE64, unescaped(key)))] if has_marker else []


def _by_markers(text: str) -> Iterator[Span]:
    markers = [*re.finditer(_MARKER, text)] if "PRIVATE KEY" in text else []
    done = 0
    for marker, following in zip(markers, [*markers[1:], None], strict=False):
        start, end = marker.span()
        if start < done:
            continue
        if marker[1] == "END":
            start -= length_of(r"\s*+[A-Za-z0-9+/=]*+" + _LINES, text[done:start][::-1], 0)
        elif following and following[1] == "END" and following.start() - end < _LONGEST:
            end = following.end()
        else:
            end += length_of(_LINES, text, end)
        if (start, done := end) != marker.span():
            joined = re.sub(r"' \+\n *'", "", text[start:end])  # as console.log breaks a string
            yield Span(start, end, value=unescaped(joined))


def _by_widths(text: str) -> Iterator[Span]:
    """A line of full width, with the next line of base64. A certificate looks the same."""
    if not re.search(r"(?<![\w+/])[A-Za-z0-9+/]{64}", text):
        return
    words = (each for each in re.finditer(_BASE64, text) if _is_random(each[0]))
    for one, other in pairwise(words):
        gap = text[one.end() : other.start()] if len(one[0]) in _FULL_WIDTHS else ""
        is_next = len(gap) < _LONGEST_PREFIX and re.match(r"""["']?[ ,}]*\r?\n""", gap)
        is_last = "PRIVATE KEY" in text[other.end() : other.end() + _LONGEST_PREFIX]
        if is_next and (len(other[0]) == len(one[0]) or is_last):
            yield from (Span(*one.span()), Span(*other.span()))


def _is_random(word: str) -> bool:
    """Not hexadecimal, and not a path."""
    capitals = sum(map(str.isupper, word))
    return len(word) < 4 * capitals < 4 * len(word) and word.upper() != word
