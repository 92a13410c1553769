"""Shortens a long line of a log to the parts that say what happened."""

import re

from llmbox.system.wording import cut

_START = 40  # characters, which usually have the time
_VALUE = r"""(?:"(?:[^"\\]|\\.)*"?|\{[^{}]*\}?|[^\s,}]+)"""
_KEYS = (
    r"level|severity|status",
    r"msg|message|body|textPayload|log",
    r"err(?:or)?(?:[._]?(?:message|msg))?|exception|exc_info|reason|cause",
)
_TELLING = re.compile(rf"""(?<![\w.])"?(?:{"|".join(_KEYS)})"?[:=] ?{_VALUE}""", re.IGNORECASE)
_FAILURE = re.compile(r"\b\w*(?:error|exception|fatal|panic|fail)", re.IGNORECASE)


def abridge(line: str, width: int) -> str:
    """Each part is as the line has it, and … stands for what is left out."""
    if len(line) <= width:
        return line
    spans = [each.span() for each in _TELLING.finditer(line)][:6]
    if not spans and (failure := _FAILURE.search(line)):
        spans = [(failure.start(), failure.start() + width // 2)]
    if not spans or spans[-1][1] <= width:
        return cut(line, width)
    spans = [(0, min(_START, spans[0][0])), *spans]
    parts = [line[start:end] for start, end in spans if end > start]
    longest = width
    while longest > 1 and sum(min(len(each), longest) + 1 for each in parts) > width:
        longest -= 1
    return "…".join(each[:longest] for each in parts) + "…"
