"""Where in a text a sensitive value stands."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Kind = Literal["secret", "email", "card", "iban", "ip", "phone", "custom"]

_ESCAPE = r"""\\(?:u([0-9a-fA-F]{4})|([\\"'`/nrt]))"""
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind = "secret"
    value: str | None = None  # if the text there is an escaped spelling of it


def places(text: str, landmarks: Iterable[str]) -> list[tuple[int, int]]:
    """The start and end of each occurrence, in order."""
    found = []
    for landmark in landmarks:
        at = text.find(landmark)
        while at >= 0:
            found.append((at, end := at + len(landmark)))
            at = text.find(landmark, end)
    return sorted(found)


def lower(text: str) -> str:
    """With every character in the same place."""
    return text.encode("ascii", "replace").decode().lower()


def length_of(pattern: str, text: str, at: int) -> int:
    """Of its match at that place, or 0."""
    found = re.compile(pattern).match(text, at)
    return found.end() - at if found else 0


def series(pattern: str, text: str, at: int) -> Iterator[re.Match[str]]:
    """Its matches from that place, for as long as each starts where the last one ended."""
    while found := re.compile(pattern).match(text, at):
        yield found
        at = found.end()


def before(text: str, at: int, width: int) -> str:
    """What leads up to that place, with a space for an escape such as \\n or %20 at its end."""
    return re.sub(r"(?:\\[nrt]|\\u00..|%[0-7][0-9A-Fa-f])\Z", " ", text[max(0, at - width) : at])


def unescaped(text: str) -> str:
    """One layer of JSON's or JavaScript's backslashes is taken off."""
    return re.sub(
        _ESCAPE, lambda x: chr(int(x[1], 16)) if x[1] else _CONTROLS.get(x[2], x[2]), text
    )


def merged(spans: Iterable[Span]) -> Iterator[Span]:
    """In order, with those that overlap joined. Of two that are the same, the first is kept."""
    last = None
    for span in sorted(spans, key=lambda each: (each.start, -each.end)):
        if last is None or span.start >= last.end:
            if last:
                yield last
            last = span
        elif span.end > last.end:
            last = Span(last.start, span.end, last.kind)
    if last:
        yield last
