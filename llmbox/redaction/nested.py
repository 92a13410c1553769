"""Finds the values under a telling name when there are several, or they are on lines below it."""

import re
from collections.abc import Iterator

from llmbox.redaction import keys
from llmbox.redaction.spans import Span, places, series

_BLOCK = r"[|>][-+]?[ \t]*\r?(?=\n( +)\S)"  # YAML's
_ITEM = r"""[ \t]*\r?\n *- +["']?([^\s"']+)["']?(?=[ \t]*\r?(?:\n|\Z))"""
_NEXT_IN_ARRAY = r"""\\*["'],\s{0,40}\\*["']([^"'\\\n]+)(?=\\*["']\s{0,40}[,\]])"""
_MEMBER = r"""[{,]\s{0,40}\\*["']?[\w.-]{1,100}\\*["']?: ?\\*["']([^"'\\\n]*)\\*["']"""
_INSERT = r"(?i) [\w.\"`]{1,100} ?\(([\w\s,\"`]{1,2000})\) ?values ?"
_ROW = r"\s*\(((?:'(?:[^'\n]|''){0,2000}+'|\(\)|[^()'\n]){1,2000}+)\),?"
_CELL = r"\s*(?:'((?:[^']|'')*+)'[^,]*|[^,]*)(?:,|\Z)"


def below(text: str, at: int, how: keys.Telling) -> list[re.Match[str]]:
    """From just after the name's colon. Each match's group is a value."""
    if block := re.compile(_BLOCK).match(text, at):
        return [*series(rf"\n{block[1]} *([^\r\n]+)\r?", text, block.end())]
    return [*series(_MEMBER if how == "cookie" and text[at : at + 1] == "{" else _ITEM, text, at)]


def rest_of_array(text: str, at: int) -> list[re.Match[str]]:
    """From the quote that closes its first value."""
    return [*series(_NEXT_IN_ARRAY, text, at)]


def inserted(text: str, lowered: str) -> Iterator[Span]:
    """The values of SQL's INSERT that go into a telling column."""
    done = 0
    for start, end in places(lowered, ["insert into"]):
        if start < done or not (found := re.compile(_INSERT).match(text, end)):
            continue
        tellings = [keys.telling(each.strip()) for each in found[1].split(",")]
        for row in series(_ROW, text, found.end()) if {*tellings} - {None, "query"} else ():
            done = row.end()
            for how, cell in zip(
                tellings, re.compile(_CELL).finditer(text, *row.span(1)), strict=False
            ):
                if cell[1] and how != "query" and keys.is_credential(how, cell[1]):
                    yield Span(*cell.span(1))
