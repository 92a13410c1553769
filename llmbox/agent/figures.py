"""Notices an answer that rests on no output. A small model makes numbers up, and miscopies them."""

import re
from collections.abc import Sequence
from decimal import Decimal

from llmbox.agent.prompt import is_usable, without_warnings
from llmbox.outcomes import Round
from llmbox.system.wording import some

_NUMBER = re.compile(r"\d+(?:,\d+)*(?:\.\d+)?")
_LIST_MARK = re.compile(r"^\s*\d+[.)]\s", re.MULTILINE)
_NAMED = 3


def doubt(answer: str, question: str, played: Sequence[Round]) -> str | None:
    """What to tell the person, if anything."""
    if not played:
        return None
    outputs = [without_warnings(each.output) for each in played if is_usable(each)]
    if not outputs:
        return "No script gave a result, so nothing supports this answer."
    known = _values(" ".join([question, *outputs]))
    stated = dict.fromkeys(_NUMBER.findall(_LIST_MARK.sub("", answer)))
    if unknown := [each for each in stated if not _is_among(each, known)]:
        return f"No script printed {some(unknown, _NAMED)}, so the answer may be made up."
    return None


def _values(text: str) -> list[Decimal]:
    """1,250 may be one number or two."""
    found = _NUMBER.findall(text)
    return [Decimal(x) for each in found for x in (each.replace(",", ""), *each.split(","))]


def _is_among(number: str, known: Sequence[Decimal]) -> bool:
    """It may have been rounded."""
    value = Decimal(number.replace(",", ""))
    slack = Decimal(5).scaleb(-len(number.partition(".")[2]) - 1)
    return any(abs(value - each) <= slack for each in known)
