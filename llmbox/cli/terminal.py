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
from llmbox.cli.display import remark
from llmbox.cli.progress import describe
from llmbox.cli.streams import inert
from llmbox.providers.protocol import Downloading, Loading, Text
from llmbox.providers.retries import Retrying
from llmbox.records import Round
from llmbox.sandbox.capability import Progress
from llmbox.sandbox.sandbox import Output

_LIVE_LINES = 12


class Terminal:
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._spinner = Spinner("dots", style="cyan")
        self._unfinished_line = ""
        self._streamed = ""
        self._download: Downloading | None = None
        self._begin("Thinking")
        self._live = Live(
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

    def show(self, event: Event) -> None:
        self._live.start()
        match event:
            case Text(text):
                self._streamed += text
            case Downloading():
                self._activity, self._download = f"Downloading {event.model}", event
            case Loading() | Retrying() | Notice():
                self._begin("Thinking")
                self._print(remark(event), "dim" if isinstance(event, Loading) else "yellow")
                if isinstance(event, Loading):
                    self._live.stop()  # it could not be redrawn, nor give the cursor back
            case Script():
                self._begin("Running")
                self._script(event)
            case Progress():
                self._activity = describe(event) + ","
            case Output(text):
                lines, newline, self._unfinished_line = (self._unfinished_line + text).rpartition(
                    "\n"
                )
                if newline:
                    self._print(lines, indent=2)
            case Round(error=error):
                self._begin("Thinking")
                self._end_round(error)

    @contextmanager
    def make_way(self) -> Iterator[None]:
        """For someone else to use the terminal."""
        self._live.stop()
        yield
        self._live.start()

    def _begin(self, activity: str) -> None:
        self._activity, self._since = activity, time.monotonic()
        self._streamed, self._download = "", None

    def _script(self, script: Script) -> None:
        if script.prose:
            self._print(script.prose)
        self._print(f"Script {script.number}", "bold cyan")
        # The terminal's own palette and background, so that it reads on dark and light alike.
        code = Syntax(inert(script.code), "javascript", theme="ansi_light", word_wrap=True)
        self._console.print(Padding.indent(code, 2))
        self._print("Output", "bold cyan")

    def _end_round(self, error: str | None) -> None:
        if self._unfinished_line:
            self._print(self._unfinished_line, indent=2)
        if error is not None:
            self._print(error, "red", indent=2)
        self._unfinished_line = ""
        self._console.print()

    def _print(self, text: str, style: str = "", indent: int = 0) -> None:
        lines = "\n".join(" " * indent + line for line in inert(text).split("\n"))
        self._console.print(Styled(lines, style), soft_wrap=True)

    def _live_area(self) -> RenderableType:
        parts: list[RenderableType] = []
        status = f"{self._activity} {time.monotonic() - self._since:.0f} s"
        if download := self._download:
            parts.append(ProgressBar(download.total, download.done, width=50))
            parts.append("")
            status += f", {download.done / 1e6:,.0f} of {download.total / 1e6:,.0f} MB"
        if streamed := inert(self._streamed[-4000:]).strip():
            lines = Styled(streamed, "dim").wrap(self._console, self._console.width)
            parts += lines[-max(1, min(_LIVE_LINES, self._console.height - 3)) :]
        self._spinner.update(text=Styled(inert(status), "dim"))
        return Group(*parts, self._spinner)
