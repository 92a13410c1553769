"""A chart as it is stored. Its texts are masked, and each is one line that a terminal can show."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low
from typing import Literal

from llmbox.charts.gaps import bucket_width

_LONG_PAUSE = 6  # times the usual spacing, among times that are in no buckets

Kind = Literal["line", "bar"]
Scale = Literal["number", "time", "text"]


@dataclass(frozen=True)
class Series:
    name: str
    values: tuple[float | None, ...]  # for each of the chart's places


@dataclass(frozen=True)
class Chart:
    """A script called `chart()`."""

    title: str
    kind: Kind
    x: str  # the names of the columns
    y: str
    scale: Scale
    places: tuple[float, ...]  # along x: numbers, seconds since 1970, or for text 0, 1, 2…
    labels: tuple[str, ...]  # for each place
    series: tuple[Series, ...]

    @property
    def caption(self) -> str:
        return f"{self.y} by {self.x}{' (UTC)' if self.scale == 'time' else ''}"

    @property
    def values(self) -> list[float]:
        return [value for each in self.series for value in each.values if value is not None]

    @property
    def has_legend(self) -> bool:
        return [each.name for each in self.series] != [self.y]

    def stretches(self, series: Series) -> list[list[tuple[float, float]]]:
        """Its points, in runs that a line may join. A bucket with no row ends a run."""
        points = [(x, y) for x, y in zip(self.places, series.values, strict=True) if y is not None]
        width = 1 if self.scale == "text" else bucket_width(self.places, self.scale == "time")
        spacings = [after[0] - before[0] for before, after in pairwise(points)]
        if width is None and self.scale == "time" and spacings:
            width = _LONG_PAUSE * median_low(spacings)
        runs = [points[:1]]
        for spacing, point in zip(spacings, points[1:], strict=True):
            if width is not None and spacing > 1.5 * width:
                runs.append([])
            runs[-1].append(point)
        return runs
