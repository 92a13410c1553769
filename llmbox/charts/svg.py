"""A chart as SVG for a page, which gives it its colours."""

import math
import sys
from typing import Any
from xml.etree import ElementTree

from llmbox.charts.axes import Axis, figure, shorten, without_repeated_dates, x_axis, y_axis
from llmbox.charts.chart import Chart

_WIDTH, _HEIGHT, _BAR, _FONT = 800, 320, 24, 12
_ROOM = 90  # characters along the x axis
_MOST_DOTS = 60
_MOST_ROWS = 40  # of bars: more would not fit on a printed page
# All else goes: pygal adds a script, a style for the whole page, and tooltips that need the script.
_SHAPES = {"g", "path", "rect", "circle", "text"}


def draw(chart: Chart) -> str:
    plot = _bars(chart) if chart.kind == "bar" else _lines(chart)
    root = ElementTree.fromstring(plot.render())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib.pop("id", None)
    for element in [*root.iter()]:
        element[:] = [each for each in element if each.tag in _SHAPES]
    for each in root.iterfind(
        "g[@class='graph horizontalbar-graph horizontal']//*[@class='value']"
    ):
        each.set("text-anchor", "end" if (each.text or "").startswith("-") else "start")
    root.attrib |= {"role": "img", "aria-label": chart.title or chart.caption}
    return ElementTree.tostring(root, encoding="unicode")


def _lines(chart: Chart) -> Any:
    along, up = x_axis(chart, _ROOM), y_axis(chart)
    plot = _plot("XY", up, xrange=(0, 1), x_labels=_labels(along), margin_right=50)
    plot.config.allow_interruptions = True
    for series in chart.series:
        runs = chart.stretches(series)
        points: list[tuple[float, float | None]] = []
        for run in runs:
            points += [(along.share(x), up.share(y)) for x, y in run]
            points.append((points[-1][0], None))
        has_dots = len(points) <= _MOST_DOTS or any(len(run) == 1 for run in runs)
        plot.add("", points[:-1], show_dots=has_dots)
    return plot


def _bars(chart: Chart) -> Any:
    up, count = y_axis(chart), len(chart.labels)
    rows = count * len(chart.series)
    is_upright = chart.scale == "time" or (chart.scale == "number" and rows > _MOST_ROWS)
    if is_upright:
        every = math.ceil(count / 6)
        shown = chart.labels[::every]
        ticks = without_repeated_dates(shown) if chart.scale == "time" else shown
        labels = ["" if n % every else ticks[n // every] for n in range(count)]
        plot = _plot("Bar", up, x_labels=labels)
    else:
        labels = [shorten(each, 48) for each in reversed(chart.labels)]
        height = min(60 + _BAR * rows, 60 + max(_BAR * _MOST_ROWS, 14 * rows))
        plot = _plot("HorizontalBar", up, x_labels=labels, height=height, margin_right=70)
    plot.config.zero = up.share(0)
    plot.config.print_values = not is_upright or rows <= 16
    plot.config.print_values_position = "top"
    for series in chart.series:
        bars = [
            None if n is None else {"value": up.share(n), "formatter": lambda _, n=n: figure(n)}
            for n in series.values
        ]
        plot.add("", bars if is_upright else bars[::-1])
    return plot


def _plot(kind: str, up: Axis, **options: object) -> Any:
    finders = [*sys.meta_path]
    import pygal

    # It installs an import hook for its maps, of a kind that makes Python 3.11 warn at each import.
    for each in [*sys.meta_path]:
        if each not in finders and isinstance(each, pygal.PluginImportFixer):
            sys.meta_path.remove(each)
    fonts = dict.fromkeys(("label_font_size", "major_label_font_size", "value_font_size"), _FONT)
    return getattr(pygal, kind)(
        **{"width": _WIDTH, "height": _HEIGHT} | options,
        style=pygal.style.Style(**fonts),
        range=(0, 1),
        y_labels=_labels(up),
        show_legend=False,
        truncate_label=-1,
        js=[],
        css=[],
    )


def _labels(axis: Axis) -> list[dict[str, object]]:
    return [{"value": share, "label": label} for share, label in axis.marks.items()]
