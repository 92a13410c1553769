"""Checks a call of `chart()`, and makes a Chart of its rows."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from llmbox.charts import cells, gaps
from llmbox.charts.axes import time_labels
from llmbox.charts.cells import problem
from llmbox.charts.chart import Chart, Kind, Scale, Series
from llmbox.redaction.masking import Mask
from llmbox.sandbox.capability import Call

MAX_ROWS = 5000
MAX_BARS = 200
MAX_SERIES = 8
_MAX_BYTES = 8 << 20


class _Row(NamedTuple):
    number: int
    x: str
    y: float
    series: str


def read_chart(call: Call, mask: Mask) -> tuple[Chart, int]:
    """With the number of rows that were left out, for having no x or no y."""
    x, y = (cells.text(call.argument(name, str), name) for name in "xy")
    title = cells.text(call.optional("title", str) or "", "title")
    rows, left_out = _rows(call, x, y, mask)
    scale, place_of = _scale([*dict.fromkeys(row.x for row in rows)], mask)
    kind = _kind(call.optional("kind", str), scale)
    values = _by_series(rows, place_of, x)
    spelling = {place: spelled for spelled, place in place_of.items()}
    places = [*spelling] if kind == "bar" and scale != "time" else sorted(spelling)
    if kind == "bar" and (bars := len({row.x for row in rows}) * len(values)) > MAX_BARS:
        raise problem(
            f"that is {bars:,} bars, and the limit is {MAX_BARS}."
            ' Keep the largest, or use kind: "line".'
        )
    if kind == "bar" and scale == "time":
        places = sorted(places + gaps.missing(places, gaps.bucket_width(places, True), MAX_BARS))
    labels = time_labels(places) if scale == "time" else [spelling[each] for each in places]
    chart = Chart(
        cells.label(title, mask) if title.strip() else "",
        kind,
        cells.label(x, mask),
        cells.label(y, mask),
        scale,
        tuple(places),
        tuple(cells.label(each, mask) for each in labels),
        tuple(
            Series(cells.label(name, mask), tuple(map(found.get, places)))
            for name, found in values.items()
        ),
    )
    return chart, left_out


def _rows(call: Call, x: str, y: str, mask: Mask) -> tuple[list[_Row], int]:
    if len(call.body) > _MAX_BYTES:
        raise problem(f"its values are too long. Cut each to {cells.MAX_LABEL} characters.")
    given, series = json.loads(call.body), call.optional("series", str)
    if len(given) > MAX_ROWS:
        raise problem(f"there are over {MAX_ROWS:,} rows. Total them in wider buckets first.")
    rows = [
        _Row(
            number,
            cells.text(row[0], f"rows[{number}].{x}"),
            cells.amount(row[1], f"rows[{number}].{y}", mask),
            y if series is None else cells.text(row[2], f"rows[{number}].{series}"),
        )
        for number, row in enumerate(given)
        if row[0] is not None and row[1] not in (None, "")
    ]
    if not rows:
        lack = f"no row has both {x} and {y}" if given else "there are no rows"
        raise problem(f"{lack}, so there is nothing to draw.")
    return rows, len(given) - len(rows)


def _scale(xs: Sequence[str], mask: Mask) -> tuple[Scale, dict[str, float]]:
    scales: tuple[Scale, ...] = ("time", "number")
    masked = [*map(mask, xs)]
    for scale, read in zip(scales, (cells.as_time, cells.as_number), strict=True):
        places = [place for each in masked if (place := read(each)) is not None]
        if len(places) == len(xs):
            return scale, dict(zip(xs, places, strict=True))
    labels = gaps.with_missing_clocks(xs, MAX_BARS)
    return "text", {each: number for number, each in enumerate(labels)}


def _kind(given: str | None, scale: Scale) -> Kind:
    if given not in (None, "line", "bar"):
        raise problem('kind must be "line" or "bar".')
    return "bar" if given == "bar" or (given is None and scale == "text") else "line"


def _by_series(
    rows: Sequence[_Row], place_of: dict[str, float], x: str
) -> dict[str, dict[float, float]]:
    values: dict[str, dict[float, float]] = {}
    for row in rows:
        found = values.setdefault(row.series, {})
        if place_of[row.x] in found:
            raise problem(
                f'rows[{row.number}] repeats the {x} "{row.x}". Total the rows for each {x} first,'
                " or name the column that tells them apart as `series`."
            )
        found[place_of[row.x]] = row.y
    if len(values) > MAX_SERIES:
        raise problem(
            f"there are {len(values):,} series, and the limit is {MAX_SERIES}. Keep the largest."
        )
    return values
