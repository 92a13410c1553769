"""A run's events in words."""

import sys

from llmbox.agent.events import Event, Notice, Script
from llmbox.charts.chart import Chart
from llmbox.cli.render.charts import show_chart
from llmbox.cli.render.streams import write
from llmbox.outcomes import Round
from llmbox.providers.protocol import Downloading, Loading
from llmbox.providers.retries import Retrying
from llmbox.sandbox.sandbox import Output


def remark(event: Loading | Retrying | Notice) -> str:
    match event:
        case Loading():
            return f"Loading {event.model}…"
        case Retrying():
            return f"{event.reason.rstrip('.')}. Trying again in {event.wait:.1f} s."
        case Notice():
            return event.text


class Plain:
    """For a pipe or a file: whole lines, and no colour."""

    def __init__(self) -> None:
        self._tenths_downloaded = -1

    def show(self, event: Event) -> None:
        if isinstance(event, Chart):
            return show_chart(event)
        write(sys.stderr, self._text(event))

    def _text(self, event: Event) -> str:
        match event:
            case Script(number, code, prose):
                return f"{prose}\n--- script {number}\n{code}\n--- output\n".lstrip("\n")
            case Output(text):
                return text
            case Round(error=str(error)):
                return f"--- error\n{error}\n"
            case Loading() | Retrying() | Notice():
                return remark(event) + "\n"
            case Downloading(model, done, total) if done * 10 // total != self._tenths_downloaded:
                self._tenths_downloaded = done * 10 // total
                return f"Downloading {model}: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB\n"
        return ""
