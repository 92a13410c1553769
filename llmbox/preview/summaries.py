"""What a sample of a column holds, with the values that would trip a plain script.

A value is quoted whole or not at all, since half a secret could no longer be masked.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from llmbox.preview.findings import Column

_MAX_QUOTED = 60
_MAX_CATEGORIES, _CATEGORIES_WIDTH = 12, 200
_MAX_FORMS = 6
_CLOCK = r"(?:[T ,]+\d\d?:\d\d.{0,25})?"
_NUMBERS = {
    "with leading zeros": r"0\d+",
    "too long for a Number": r"-?\d{16,}",
    "number": r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?",
    "with thousands commas": r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?",
    "with a decimal comma": r"-?(?:\d+|\d{1,3}(?:[. ]\d{3})+),\d+",
    "with a currency": r"-?[$€£¥₹] ?-?\d[\d.,]*|-?\d[\d., ]*[$€£¥₹]",
    "in brackets": r"\([$€£]?\d[\d.,]*\)",
    "with a unit": r"-?\d[\d.,]*(?:%| [A-Za-z]{1,4}|[kKMG]i?B?|m?s|k?g|[ck]?m)",
}
_DATES = {
    "ISO date": r"\d{4}-\d\d-\d\d",
    "ISO time": rf"\d{{4}}-\d\d-\d\d{_CLOCK}",
    "Y/M/D date": rf"\d{{4}}[/.]\d\d?[/.]\d\d?{_CLOCK}",
    "D/M/Y date": rf"(?:1[3-9]|2\d|3[01])[/.-]\d\d?[/.-](?:\d\d){{1,2}}{_CLOCK}",
    "M/D/Y date": rf"\d\d?[/.-](?:1[3-9]|2\d|3[01])[/.-](?:\d\d){{1,2}}{_CLOCK}",
    "D/M/Y or M/D/Y date": rf"\d\d?[/.-]\d\d?[/.-](?:\d\d){{1,2}}{_CLOCK}",
    "date in words": rf"(?:\d\d?[ -][A-Za-z]{{3,9}}|[A-Za-z]{{3,9}} \d\d?),?[ -]\d{{2,4}}{_CLOCK}",
}
_FORMS = _NUMBERS | _DATES
_NAMES = list(_FORMS)
_FORM = re.compile("|".join(f"({each})" for each in _FORMS.values()), re.ASCII)
_JSON_TYPES = {type(None): "null", bool: "boolean", list: "array", dict: "object"}


def quoted(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MAX_QUOTED else f"({len(text):,} characters)"


def describe(name: str, values: Iterable[Any], rows: int, is_json: bool = False) -> Column:
    """`values` leaves out the rows that lack the column."""
    forms: dict[str, Counter[Any]] = defaultdict(Counter)
    typed = Counter((type(each), _hashable(each)) for each in values)
    for (kind, value), count in typed.items():
        form = _JSON_TYPES.get(kind) or _form(value)
        is_quoted = is_json and kind is str and form == "number"
        forms["number in a string" if is_quoted else form][value] += count
    gaps = Counter[str](
        {each: forms.pop(each).total() for each in ("empty", "null") if each in forms}
    )
    gaps["missing" if is_json else "empty"] += rows - typed.total()
    if 2 * forms.get("text", Counter()).total() > sum(each.total() for each in forms.values()):
        _fold_into_text(forms)
    ranked = sorted(forms, key=lambda form: -forms[form].total())[:_MAX_FORMS]
    said = [_main(form, forms[form]) for form in ranked[:1]]
    said += [f"{forms[form].total()} {form}{_examples(form, forms[form])}" for form in ranked[1:]]
    oddities = [each for each in ranked if len(ranked) > 1 or each in _NUMBERS.keys() - {"number"}]
    if ranked[:1] == ["text"] and (variants := _variants(forms["text"])):
        said.append(f"case or spaces vary: {', '.join(map(quoted, variants[:3]))}")
        oddities.append("variants")
    said += [f"{count} {gap}" for gap, count in gaps.items() if count]
    return Column(name, "; ".join(said), oddities + [gap for gap in gaps if gaps[gap]])


def _hashable(value: Any) -> Any:
    if isinstance(value, list):
        return json.dumps(value[:2], ensure_ascii=False)
    return json.dumps([*value], ensure_ascii=False) if isinstance(value, dict) else value


def _form(value: str | float) -> str:
    if not isinstance(value, str):
        is_long = isinstance(value, int) and abs(value) > 1 << 53
        return "too long for a Number" if is_long else "number"
    if not (text := value.strip()):
        return "empty"
    found = _FORM.fullmatch(text) if len(text) <= _MAX_QUOTED else None
    return _NAMES[found.lastindex - 1] if found and found.lastindex else "text"


def _fold_into_text(forms: dict[str, Counter[Any]]) -> None:
    """Among names, one that looks like a number is just another name."""
    for form in [each for each in forms if each in _FORMS or each == "number in a string"]:
        if all(isinstance(each, str) for each in forms[form]):
            forms["text"] += forms.pop(form)


def _main(form: str, counts: Counter[Any]) -> str:
    label = f"number {form}" if form in _NUMBERS and form != "number" else form
    if form in ("array", "object", "boolean"):
        return label + _examples(form, counts)
    repeats = len(counts) < counts.total()
    if repeats and len(counts) <= (_MAX_CATEGORIES if form == "text" else _MAX_CATEGORIES // 2):
        listed = ", ".join(_shown(form, each) for each, _ in counts.most_common())
        if len(listed) <= _CATEGORIES_WIDTH:
            return f"{label}, one of {listed}"
    if form in ("number", "ISO date", "ISO time") and len(counts) > 1:
        ordered = sorted(counts, key=float if form == "number" else str)
        return f"{label}, {_shown(form, ordered[0])} to {_shown(form, ordered[-1])}"
    distinct = f", {len(counts):,} distinct" if form == "text" and repeats else ""
    return f"{label}{distinct}{_examples(form, counts, 2)}"


def _shown(form: str, value: Any) -> str:
    return str(value) if form == "number" and len(str(value)) <= _MAX_QUOTED else quoted(value)


def _examples(form: str, counts: Counter[Any], most: int = 3) -> str:
    values = [each for each, _ in counts.most_common(most if form == "text" else 1)]
    if form == "array":
        return f" starting like {values[0]}" if len(values[0]) <= 2 * _MAX_QUOTED else ""
    if form == "object":
        return f" with keys {values[0][1:-1]}" if 2 < len(values[0]) <= 3 * _MAX_QUOTED else ""
    return "" if form == "boolean" else f" like {', '.join(map(quoted, values))}"


def _variants(counts: Counter[str]) -> list[str]:
    """Spellings of one word."""
    spellings = defaultdict(list)
    for value in counts:
        spellings[value.strip().casefold()].append(value)
    return max((each for each in spellings.values() if len(each) > 1), key=len, default=[])
