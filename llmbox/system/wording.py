"""Amounts, times and pieces of text, for people to read."""

import re
import time
from collections.abc import Sequence

_LONGEST_WORD = 56
_WORD_BACKWARDS = r"(?:[\w.%+@'-]| (?=[\dA-Z]{4,6}\b))*"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(amount: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if amount >= scale:
            return f"{amount / scale:.1f} {unit}"
    return count(amount, "byte")


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}"


def when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{without_last_word(text[: width + 1])[:width]}…"


def without_last_word(text: str) -> str:
    """For text that breaks off: redaction would not know half an address or a card number.

    A word that is too long to be one of those stays.
    """
    word = re.match(_WORD_BACKWARDS, text[-_LONGEST_WORD:][::-1])
    return text[: len(text) - word.end()] if word and word.end() < _LONGEST_WORD else text


def some(items: Sequence[str], most: int) -> str:
    more = f" and {len(items) - most:,} more" * (len(items) > most)
    return ", ".join(items[:most]) + more


def fenced(text: str, language: str) -> str:
    """As Markdown, in a fence that the text cannot close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"


def quoted(text: str) -> str:
    """An example from a file, short enough for a message."""
    return repr(cut(text, 60))


def on_line(number: int, example: str) -> str:
    return f"line {number:,}, {quoted(example.strip())}"
