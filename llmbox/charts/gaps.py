"""Finds where a chart has no rows, so that nothing is drawn there that never happened."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low

_MINUTE, _DAY = 60, 86400
_CLOCK = re.compile(r"([01]\d|2[0-3]):([0-5]\d)")


def bucket_width(places: Sequence[float], are_times: bool) -> float | None:
    """How far apart sorted places would be if none were missing. None if they follow no rule."""
    spacings = [round((after - before) * 1000) for before, after in pairwise(places)]
    if not spacings:
        return None
    width = math.gcd(*spacings) / 1000
    if are_times and width % _DAY == 0:
        return min(spacings) / 1000  # months and years differ in length
    is_usual = width * 1000 == median_low(spacings) and spacings.count(min(spacings)) > 1
    return width if width and (is_usual or (are_times and width >= _MINUTE)) else None


def missing(places: Sequence[float], width: float | None, most: int) -> list[float]:
    """The buckets that have no row, or if there are too many, the first of each run of them."""
    if width is None:
        return []
    runs = {before: round((after - before) / width) for before, after in pairwise(places)}
    has_room = sum(runs.values()) < most and not 28 * _DAY <= width <= 366 * _DAY
    return [
        start + width * number
        for start, length in runs.items()
        for number in range(1, length if has_room else min(length, 2))
    ]


def with_missing_clocks(labels: Sequence[str], most: int) -> list[str]:
    """Labels such as 14:05, in order, gain the minutes between them. Any others stay as given."""
    clocks = [_CLOCK.fullmatch(each) for each in labels]
    places = [3600.0 * int(each[1]) + 60 * int(each[2]) for each in clocks if each]
    if len(places) < len(labels) or places != sorted(places):
        return [*labels]
    places += missing(places, bucket_width(places, are_times=True), most)
    return [f"{each // 3600:02.0f}:{each // 60 % 60:02.0f}" for each in sorted(places)]
