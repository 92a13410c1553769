"""Finds the figures in an answer that are in nothing that the model was shown."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import NamedTuple

SMALL = 10  # a count up to this, the model can make by eye
_FEW = 6  # of the known values, among which a percentage may have been worked out
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b\.?"
_MOMENTS = re.compile(
    r"(?<![\d.,])(?:\d{4}-\d\d(?:-\d\d)?(?!\d)T?|\d{1,4}([-/.])\d\d?\1\d{2,4}(?!\d))"
    r"|(?:(?<=T)|(?<![\d.]))\d\d?:\d\d(?::\d\d(?:[.,]\d{3,9}|\.\d+)?)?(?:[+-]\d\d:?\d\d)?(?!\d)"
)
# What has digits, and is no figure.
_NOT_FIGURES = re.compile(
    rf"""(?imx)
      ^\ {{0,3}}(~~~|```)(?:js|javascript|ts|sql|sh|bash|python)\b(?s:.*?)^\ {{0,3}}\1
    | \b[a-z]+://\S+ | ^\s*\#*\s*\d+[.)]\s
    | (?:[./]\w{{1,30}}|[>`]|\b(?:stdin|\w{{0,20}}(?:log|file|messages)))
      :L?\d+(?:[-\u2013]L?\d+)?(?![\d.,]\d)
    | (?<!total\ )(?<!of\ )\b(?:lines?|rows?|steps?|weeks?|port|version|status|http|code)\ \d+
      (?:(?:,\ |\ and\ |\ to\ |[-\u2013])\d+(?!\d|\ [a-z]+s\b))*
    | \b{_MONTH}\ (?:\d\d?(?:[-\u2013]\d\d?)?\b(?:,?\ \d{{4}}\b)?|\d{{4}}\b)
    | \b\d\d?(?:[-\u2013]\d\d?)?\.?\ {_MONTH}(?:\ \d{{4}}\b)?
    | \b(?:in|since|until|for|from|during|year|Q\d)\ (?:19|20)\d\d(?:(?:\ to\ |[-\u2013])\d{{4}})?\b
      (?![.,]\d|\ [a-z]+s\b)
    | \b(?:19|20)\d\d(?:\ to\ |[-\u2013/])(?:19|20)?\d\d\b
    | (?<![\w/])\d\d?/\d\d?(?![\w/])
    | (?<![\d.,])\d\d[-\ ](?:minute|hour|day|week|month|[ap]\.?m\b)
    | (?<![\d.])\d{{1,3}}(?:\.\d{{1,3}}){{3}}\b | (?<![\d.])\d+\.\d\d?\.\d+ | \b100\ ?%
    """
)
_DIGITS = r"\d{1,3}(?:[,.'\u2019_ \xa0\u202f]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)?"
_KNOWN = re.compile(rf"(?:{_DIGITS})(?:[eE][-+]?\d{{1,2}}\b)?")
_BINARY = [1024**power for power in range(1, 5)]
_SCALES: dict[str, list[float]] = {  # by which a value may have been divided, to be in that unit
    r"%|percent|per cent": [0.01],
    r"k|thousand": [1e3],
    r"m|mn|million": [1e6, 60, 6e4],
    r"b|bn|billion": [1e9],
    r"[kmgt]i?b": [1e3, 1e6, 1e9, 1e12, *_BINARY],
    r"ms|milliseconds?": [1e-3, 1e3, 1e6],
    r"s|secs?|seconds?": [1e3, 1e6, 1e9],
    r"mins?|minutes?": [60, 6e4],
    r"h|hours?": [60, 3600, 3.6e6],
    r"x|\u00d7": [],
}
_RATIOS = ("%", "percent", "per cent", "x", "\u00d7")
# Figures that touch a range's dash, a fraction's or a rate's slash, or a currency.
_JOINED = re.compile(
    r"(?<![\w#/.-])\d[\d.,]{0,20}(?:[-/]\d[\d.,]{0,20}|/(?:s|sec|min|h|hour|day)|USD|EUR|GBP)(?![\w/-])"
)
_STATED = re.compile(
    rf"(?<![\w#/])(?<!\w-)(?<!\d[.,])(?P<digits>{_DIGITS})"
    rf"(?: ?(?P<unit>{'|'.join(_SCALES)}))?(?![\w/]|[.,]\d|-\w*\d)",
    re.IGNORECASE,
)


class _Reading(NamedTuple):
    value: float
    precision: float  # the worth of its last digit that counts


def untraced(answer: str, shown: Iterable[str]) -> tuple[str, ...]:
    """As the answer spells them. One may have been rounded, or be in another unit."""
    known = sorted({value for text in shown for value in _values(text)})
    prose = _NOT_FIGURES.sub(" \0 ", _MOMENTS.sub(" \0 ", answer))
    stated = [
        *_STATED.finditer(_JOINED.sub(lambda x: re.sub("[-/]|(?=USD|EUR|GBP)", " ; ", x[0]), prose))
    ]
    missing = [each for each in stated if not _is_traced(each, known)]
    traced = {_readings(x["digits"])[0].value for x in stated if x not in missing}
    operands = known if len(known) <= _FEW else sorted(traced)[-_FEW:]
    ratios = sorted(x for a, b in permutations(operands, 2) if b for x in (a / b, abs(a - b) / b))
    are_ratios = (
        x for x in missing if (x["unit"] or "").lower() in _RATIOS and _is_traced(x, ratios)
    )
    worked_out = {each[0] for each in are_ratios}
    return tuple(dict.fromkeys(each[0] for each in missing if each[0] not in worked_out))


def _values(text: str) -> Iterator[float]:
    """1,250 may be one number or two."""
    for found in _KNOWN.findall(text := _MOMENTS.sub(";", text)):
        digits, _, exponent = found.lower().partition("e")
        yield from (each.value * 10.0 ** int(exponent or 0) for each in _readings(digits))
    yield from map(float, re.findall(r"\d+(?:\.\d+)?", text))


def _readings(digits: str) -> list[_Reading]:
    """With a decimal point, and with a decimal comma."""
    found = []
    for mark, other in (".,", ",."):
        whole, _, fraction = re.sub(r"[^\d.,]", "", digits).partition(mark)
        if re.fullmatch(rf"\d+(\{other}\d{{3}})*", whole) and (fraction or "0").isdigit():
            whole = whole.replace(other, "")
            zeros = min(len(whole) - len(whole.rstrip("0")), len(whole) - 2)
            precision = 10.0 ** (-len(fraction) or max(zeros, 0))
            found.append(_Reading(float(f"{whole}.{fraction}"), precision))
    return found or [_Reading(float(re.sub(r"\D", "", digits)), 1)]


def _is_traced(figure: re.Match[str], known: list[float]) -> bool:
    digits, unit = figure["digits"], figure["unit"] or ""
    if digits.isdigit() and float(digits) <= SMALL and unit.lower() in ("", "x", "\u00d7"):
        return True
    scales = next((x for units, x in _SCALES.items() if re.fullmatch(units, unit, re.I)), [])
    if any(_is_near(each, scale, known) for each in _readings(digits) for scale in (1, *scales)):
        return True
    parts = re.split("[, ]", digits)  # as in [120,340]
    return len(parts) > 1 and all(_is_near(_readings(each)[0], 1, known) for each in parts)


def _is_near(reading: _Reading, scale: float, known: list[float]) -> bool:
    value, slack = reading.value * scale, reading.precision * scale * 0.5001
    at = bisect_left(known, value - slack)
    return at < len(known) and known[at] <= value + slack
