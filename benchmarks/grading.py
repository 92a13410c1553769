"""Whether an answer in prose holds the reference answer."""

import re
from decimal import Decimal

KINDS = ("number", "text", "list")
MAX_LENGTH = 1000  # or an answer could pass by listing every candidate

_NUMBER = re.compile(r"(?<![\w.:/-])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?![.:/-]?\d)")


def is_right(answer: str, reference: str, kind: str) -> bool:
    answer = re.sub(r"[*`]", "", answer)
    if len(answer) > MAX_LENGTH:
        return False
    if kind == "number":
        return _value(reference) in map(_value, _NUMBER.findall(answer))
    items = reference.split(", ") if kind == "list" else [reference]
    places = [re.search(rf"(?<!\w)(?<!\w[.-]){re.escape(e)}(?![.-]?\w)", answer) for e in items]
    starts = [each.start() for each in places if each]
    return len(starts) == len(items) and starts == sorted(starts)


def _value(number: str) -> Decimal:
    return Decimal(number.replace(",", ""))
