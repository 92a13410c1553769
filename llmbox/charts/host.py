"""The host side of `chart()`, which needs no grant: it reaches only the person."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from pathlib import Path
from typing import TypeVar

from llmbox.charts.chart import Chart
from llmbox.errors import CallError
from llmbox.notes import Note
from llmbox.redaction.masking import Mask
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.system.wording import count

E = TypeVar("E")

MAX_CHARTS = 20
HINT = {"chart": "There is no one here to show a chart to. Print the figures instead."}


class Charts:
    """Those of one run. `keep` gets the last of each title, whenever there is another."""

    folder = Path(__file__).parent
    description = ""  # it is in the prompt's own words, since it is no grant

    def __init__(self, mask: Mask, keep: Callable[[tuple[Chart, ...]], None]) -> None:
        self._mask, self._keep = mask, keep
        self._drawn: list[Chart] = []
        self._shown = 0
        self._for_model = False
        self.methods: dict[str, Method] = {"chart": self._chart}

    async def among(
        self, events: AsyncGenerator[E, None], for_model: bool
    ) -> AsyncGenerator[E | Chart, None]:
        """The events, with each chart in its turn."""
        self._for_model = for_model
        async with aclosing(events):
            async for event in events:
                for chart in self._take_new():
                    yield chart
                yield event
        for chart in self._take_new():
            yield chart

    def _take_new(self) -> list[Chart]:
        new, self._shown = self._drawn[self._shown :], len(self._drawn)
        return new

    async def _chart(self, call: Call) -> Result:
        from llmbox.charts.table import read_chart

        if len(self._drawn) >= MAX_CHARTS:
            raise CallError("ERR_OUT_OF_RANGE", f"chart: a run can draw {MAX_CHARTS} charts.")
        chart, left_out = read_chart(call, self._mask)
        self._drawn.append(chart)
        latest = {each.title or number: each for number, each in enumerate(self._drawn)}
        self._keep(tuple(latest.values()))
        line = f"Chart {len(self._drawn)} was drawn: {count(len(chart.values), 'point')}.\n"
        gaps = f"chart left out {count(left_out, 'row')} with no {chart.x} or no {chart.y}."
        return Result(
            line if self._for_model else None, notes=[Note(gaps, "slip")] if left_out else []
        )
