"""A chart in characters. Series differ in their marks, so it reads with no colour too."""

import threading

from rich.cells import cell_len
from rich.text import Text as Styled

from llmbox.charts.axes import figure, x_axis, y_axis
from llmbox.charts.chart import Chart

_COLOURS = ("cyan", "yellow", "magenta", "green", "red", "blue", "bright_cyan", "bright_magenta")
_MARKS = "●○■□▲△◆◇"
_FILLS = "█░▓▒▚▄▀▞"
_NARROWEST, _WIDEST, _HEIGHT = 30, 120, 16
_drawing = threading.Lock()


def draw(chart: Chart, width: int = 80) -> Styled:
    width = min(max(width, _NARROWEST), _WIDEST)
    lines = [Styled(chart.title, "bold")] if chart.title else []
    lines.append(Styled(chart.caption, "dim" if chart.title else "bold"))
    lines += _bars(chart, width) if chart.kind == "bar" else _lines(chart, width)
    if chart.has_legend:
        keys = zip(chart.series, _FILLS if chart.kind == "bar" else _MARKS, _COLOURS, strict=False)
        names = [Styled.assemble((key, colour), f" {each.name}") for each, key, colour in keys]
        fits = sum(each.cell_len + 3 for each in names) <= width
        lines += [Styled("   ").join(names)] if fits else names
    return Styled("\n").join(lines)


def _bars(chart: Chart, width: int) -> list[Styled]:
    """A row for each, so that every label and figure can be read."""
    values = chart.values
    figures = max(len(figure(each)) for each in values)
    margin = min(max(map(cell_len, chart.labels)), width // 2)
    room = max(width - margin - figures - 3, 4)
    low, high = min(0, *values), max(0, *values)
    lines = []
    for number, label in enumerate(chart.labels):
        if all(each.values[number] is None for each in chart.series):
            lines.append(Styled(f"{label:<{margin + figures + 1}} │", "dim"))
        for series, fill, colour in zip(chart.series, _FILLS, _COLOURS, strict=False):
            if (value := series.values[number]) is None:
                continue
            start, end = (round((n - low) / (high - low or 1) * room) for n in sorted((0, value)))
            line = Styled(label)
            line.truncate(margin, overflow="ellipsis", pad=True)
            line.append(f" {figure(value):>{figures}} │{' ' * start}")
            line.append(fill * (end - start), colour).rstrip()
            lines.append(line)
            label = ""
    return lines


def _lines(chart: Chart, width: int) -> list[Styled]:
    import plotext

    up = y_axis(chart)
    along = x_axis(chart, width - max(map(len, up.ticks.values())) - 10)
    with _drawing:
        # Not plotext.figure, which a program that calls llmbox may be drawing on.
        terminal = type(plotext.terminal)()
        terminal.limit(False, False)
        plot = terminal._master
        gaps = len(up.ticks) - 1  # each takes a whole number of rows
        plot.plot_size(width, (_HEIGHT - 4) // gaps * gaps + 4)
        for series, mark in zip(chart.series, _MARKS, strict=False):
            for points in chart.stretches(series):
                xs, ys = [along.share(x) for x, _ in points], [up.share(y) for _, y in points]
                is_fine = not chart.has_legend and len(points) > 1
                plot.draw(plot.signal(xs, ys, marker="braille" if is_fine else mark).lines())
        for name, axis in (("x", along), ("y", up)):
            plot.ruler(name).lim(0, 1)
            plot.ruler(name).ticks([*axis.marks], [*axis.marks.values()])
        drawn: str = plot.build().string(colorless=True)
    lines = [Styled(line.rstrip()) for line in drawn.rstrip().split("\n")]
    for line in lines[:-1]:
        line.highlight_regex("[\u2800-\u28ff]+", _COLOURS[0])
        for mark, colour in zip(_MARKS, _COLOURS, strict=True):
            line.highlight_regex(f"{mark}+", colour)
    return lines
