"""Moves through JSON text a value at a time, holding little more than that value."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from llmbox.sources.content import MAX_RECORD_MB

_NOT_SPACE = re.compile(r"[^ \t\r\n]")
LINE_END = re.compile(r"[\r\n]")
_COMMA = re.compile(r"[ \t\r\n]*+,[ \t\r\n]*+(?=[^\]])")
_STEP = 1 << 16  # a JSONDecodeError counts the lines of all that is held
_LOOKAHEAD = 32  # so that a number or a word is not taken for whole where a piece ends


class JsonError(Exception):
    """`offset` is how far past the scanner the fault is."""

    def __init__(self, reason: str, offset: int = 0) -> None:
        super().__init__(reason)
        self.offset = offset


class TooLongError(JsonError):
    pass


class Scanner:
    """`oddities` gathers what JSON.parse would not give back as it is written in the values taken:
    ("constant", word) and ("key", a repeated key). The taker empties it.
    """

    def __init__(self, pieces: Iterator[str]) -> None:
        self.oddities: list[tuple[str, str]] = []
        self._scan = _scanner(self.oddities.append)
        self.restart(pieces, int)

    def restart(self, pieces: Iterator[str], lines_before: Callable[[], int]) -> None:
        self._lines_before = lines_before
        self._pieces = (
            each[at : at + _STEP] for each in pieces for at in range(0, len(each), _STEP)
        )
        self.text, self.at, self._lines_dropped = "", 0, 0

    def line(self, offset: int = 0) -> int:
        return (
            self._lines_before()
            + self._lines_dropped
            + self.text.count("\n", 0, self.at + offset)
            + 1
        )

    def peek(self, wanted: re.Pattern[str] = _NOT_SPACE) -> str:
        """Moves to the next such character, and gives it, or nothing at the end."""
        while not (found := wanted.search(self.text, self.at)):
            self.at = len(self.text)
            if not self._extend():
                return ""
        self.at = found.start()
        return found[0]

    def skip(self, mark: str) -> bool:
        found = self.peek() == mark
        self.at += found
        return found

    def ahead(self, pattern: re.Pattern[str], most: int, offset: int = 0) -> re.Match[str] | None:
        """Searches the next `most` characters, without moving."""
        start = self.at + offset
        while not (found := pattern.search(self.text, start, start + most)):
            if len(self.text) - start >= most or not self._extend():
                break
            start = self.at + offset
        return found

    def hold(self, size: int) -> None:
        while len(self.text) - self.at < size and self._extend():
            pass

    def measure(self, offset: int = 0, most: int = MAX_RECORD_MB << 20) -> int:
        """How far past the scanner the value at `offset` ends."""
        known = len(self.oddities)
        while True:
            fault = None
            try:
                end = self._scan(self.text, self.at + offset)[1]
            except StopIteration as error:
                fault, end = "expecting value", error.value
            except json.JSONDecodeError as error:
                fault = error.msg.removesuffix(" at").removesuffix(" starting").lower()
                end = len(self.text) if fault == "unterminated string" else error.pos
            except RecursionError:
                fault, end = "it is nested too deeply", self.at
            size = end - self.at
            if end + _LOOKAHEAD >= len(self.text):
                if fault and size > most:
                    del self.oddities[known:]
                    raise TooLongError(f"it does not end within {MAX_RECORD_MB} MB")
                if self._extend():
                    del self.oddities[known:]
                    continue
            if fault:
                del self.oddities[known:]
                raise JsonError(fault, size)
            return size

    def value(self) -> str:
        self.peek()
        size = self.measure()
        self.at += size
        return self.text[self.at - size : self.at]

    def run(self, separator: re.Pattern[str]) -> list[str]:
        """The quick way: as many values as are held, valid and followed by the separator."""
        text, at, scan, follows = self.text, self.at, self._scan, separator.match
        values, oddities = [], self.oddities
        known = len(oddities)
        try:
            while gap := follows(text, end := scan(text, at)[1]):
                values.append(text[at:end])
                at, known = gap.end(), len(oddities)
        except (StopIteration, ValueError, RecursionError):
            pass
        del oddities[known:]
        self.at = at
        return values

    def elements(self) -> Iterator[None]:
        """Stops at each element of an array, for the caller to move past it."""
        self.at += 1
        while not self.skip("]"):
            yield
            if not self.skip(",") and self.peek() != "]":
                raise JsonError("a comma or ] is missing")

    def element_texts(self) -> Iterator[list[str]]:
        for _ in self.elements():
            if values := self.run(_COMMA):
                yield values
            yield [self.value()]

    def members(self) -> Iterator[str]:
        """Gives each key of an object, for the caller to move past its value."""
        self.at += 1
        while not self.skip("}"):
            if self.peek() != '"':
                raise JsonError("a key in double quotes is missing")
            key = json.loads(self.value())
            if not self.skip(":"):
                raise JsonError("a colon is missing")
            self.peek()
            yield key
            if not self.skip(",") and self.peek() != "}":
                raise JsonError("a comma or } is missing")

    def pass_over(self) -> None:
        """Moves past a value of any size."""
        mark = self.peek()
        try:
            size = self.measure(most=_STEP if mark in ("[", "{") else MAX_RECORD_MB << 20)
            self.at += size
        except TooLongError:
            if mark not in ("[", "{"):
                raise
            for _ in self.members() if mark == "{" else self.elements():
                if mark == "[":
                    self.run(_COMMA)
                self.pass_over()
        self.oddities.clear()

    def _extend(self) -> bool:
        """At least doubles what is unread, so that a long record is scanned only a few times."""
        unread, size, more = len(self.text) - self.at, 0, []
        while size <= unread and (piece := next(self._pieces, None)) is not None:
            more.append(piece)
            size += len(piece)
        if more:
            self._lines_dropped += self.text.count("\n", 0, self.at)
            self.text, self.at = "".join([self.text[self.at :], *more]), 0
        return bool(more)


def _scanner(note: Callable[[tuple[str, str]], None]) -> Callable[[str, int], tuple[Any, int]]:
    """Checks a value, and builds next to nothing of it."""

    def on_object(pairs: list[tuple[str, Any]]) -> None:
        if len(dict(pairs)) < len(pairs):
            last = {key: index for index, (key, _) in enumerate(pairs)}
            note(("key", next(key for index, (key, _) in enumerate(pairs) if last[key] > index)))

    decoder: Any = json.JSONDecoder(
        parse_int=len,
        parse_float=len,
        parse_constant=lambda word: note(("constant", word)),
        object_pairs_hook=on_object,
    )
    return decoder.scan_once  # type: ignore[no-any-return]
