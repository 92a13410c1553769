"""A run on a terminal: finished parts go to the scrollback, above a live area with a spinner."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.text import Text as Styled

from llmbox.agent.events import Event, Notice, Script
from llmbox.charts.chart import Chart
from llmbox.cli.render.markdown import CODE_THEME, THEME, StreamedReply
from llmbox.cli.render.plain import remark
from llmbox.cli.render.progress import describe
from llmbox.cli.render.streams import inert
from llmbox.outcomes import Round, Usage
from llmbox.providers.protocol import Downloading, Loading, Text
from llmbox.providers.retries import Retrying
from llmbox.sandbox.capability import Progress
from llmbox.sandbox.sandbox import Output
from llmbox.system.wording import count

_LIVE_LINES = 12
_UNFOLDED_ROWS = 12
_CHARACTERS_PER_TOKEN = 4  # until the provider has counted them


def open_console(stderr: bool) -> Console:
    return Console(stderr=stderr, highlight=False, markup=False, emoji=False, theme=THEME)


class Terminal:
    """In a chat it shows the answer too, and folds long output. For `eager`, see StreamedReply."""

    def __init__(self, console: Console, chat: bool = False, eager: bool = False) -> None:
        self._eager = eager
        self._console = console
        self._chat = chat
        self._spinner = Spinner("dots", style="cyan")
        self._unfinished_line = ""
        self._held: list[Event] | None = None
        self._tokens = self._rows = self._folded = 0
        self._reply: StreamedReply
        self._download: Downloading | None
        self._begin("Thinking")
        self._live = self._new_live()

    def _new_live(self) -> Live:
        return Live(
            console=self._console,
            get_renderable=self._live_area,
            transient=True,
            refresh_per_second=12,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()
        if self._chat:  # the answer's end, or as much as there was of it
            self._reply.print_rest()

    def show(self, event: Event) -> None:
        if self._held is not None:
            return self._held.append(event)
        self._live.start()
        match event:
            case Text(text):
                self._reply.add(text)
            case Usage():
                self._tokens += event.input_tokens + event.output_tokens
                self._reply.length = 0
            case Downloading():
                self._activity, self._download = f"Downloading {event.model}", event
            case Loading() | Retrying() | Notice():
                self._begin("Thinking")
                self._print(remark(event), "dim" if isinstance(event, Loading) else "yellow")
            case Script():
                self._script(event)
            case Progress():
                self._activity = describe(event) + ","
            case Output(text):
                *lines, self._unfinished_line = (self._unfinished_line + text).split("\n")
                self._output(lines)
            case Chart():
                from llmbox.charts.text import draw

                self._console.print(draw(event, self._console.width), soft_wrap=True)
            case Round(error=error):
                self._end_round(error)

    @contextmanager
    def make_way(self) -> Iterator[None]:
        """For someone else to use the terminal."""
        self._live.stop()
        held = self._held = []
        try:
            yield
        finally:
            self._held = None
        self._live = self._new_live()  # the old one would erase as many lines as it last had
        self._live.start()
        for event in held:
            self.show(event)

    def _begin(self, activity: str) -> None:
        self._activity, self._since = activity, time.monotonic()
        self._reply = StreamedReply(self._console, self._eager)
        self._download = None

    def _script(self, script: Script) -> None:
        self._reply.print_rest()
        self._begin("Running")
        self._print(f"Script {script.number}", "bold cyan")
        code = Syntax(inert(script.code), "javascript", theme=CODE_THEME, word_wrap=True)
        self._console.print(Padding.indent(code, 2))
        self._print("Output", "bold cyan")

    def _output(self, lines: list[str]) -> None:
        shown, width = [], max(1, self._console.width - 2)
        for line in lines:
            room = (_UNFOLDED_ROWS - self._rows) * width if self._chat else len(line) + 1
            self._rows += len(line) // width + 1
            self._folded += len(line) >= room
            if room > 0:
                shown.append(line if len(line) < room else line[: room - 1] + "…")
        if shown:
            self._print("\n".join(shown), indent=2)

    def _end_round(self, error: str | None) -> None:
        self._begin("Thinking")
        self._output([self._unfinished_line] if self._unfinished_line else [])
        if self._folded:
            self._print(f"… {count(self._folded, 'line')} folded; /output shows all", "dim", 2)
        if error is not None:
            self._print(error, "red", indent=2)
        self._unfinished_line, self._rows, self._folded = "", 0, 0
        self._console.print()

    def _print(self, text: str, style: str = "", indent: int = 0) -> None:
        lines = "\n".join(" " * indent + line for line in inert(text).split("\n"))
        self._console.print(Styled(lines, style), soft_wrap=True)

    def _live_area(self) -> RenderableType:
        height = max(1, min(_LIVE_LINES, self._console.height - 3))
        parts: list[RenderableType] = [*self._reply.last_lines(height)]
        status = f"{self._activity} {time.monotonic() - self._since:.0f} s"
        if download := self._download:
            parts += [ProgressBar(download.total, download.done, width=50), ""]
            status += f", {download.done / 1e6:,.0f} of {download.total / 1e6:,.0f} MB"
        if tokens := self._tokens + self._reply.length // _CHARACTERS_PER_TOKEN:
            status += f" · {count(tokens, 'token')}"
        status += " · Esc interrupts" if self._chat else ""
        self._spinner.update(text=Styled(inert(status), "dim"))
        return Group(*parts, self._spinner)
