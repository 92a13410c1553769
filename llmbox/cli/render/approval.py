"""Shows the person an effect, and asks about it."""

import asyncio
import os
import select
import sys
import termios
import tty
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from llmbox.cli.render.streams import inert, write, write_raw
from llmbox.effects.receipt import Effect
from llmbox.errors import UsageError
from llmbox.system.wording import cut

_COLOURS = {"+": "32", "-": "31", "@": "36"}
_WORDS = {"y": "yes", "n": "no", "a": "always"}
_STANDARD_STREAMS = (0, 2, 1)
_ESCAPE, _CTRL_D = b"\x1b", b"\x04"


class Approver:
    def __init__(
        self, will_ask: bool, quiet: bool = False, remembers: bool = False, vets_hosts: bool = False
    ) -> None:
        self._remembers, self._vets_hosts = remembers, vets_hosts
        self._always: set[tuple[str, str | None]] = set()
        self._quiet = quiet
        self._is_asking = False
        self._news: list[str] = []
        self.make_way: Callable[[], AbstractContextManager[None]] = nullcontext
        self._terminal = _open_terminal() if will_ask else -1

    def tell(self, news: str) -> None:
        """It waits, if it would come between an effect and the question about it."""
        self._news += [] if self._quiet else [news]
        self._tell_news()

    def show_skipped(self, effect: Effect) -> None:
        with self.make_way():
            write_raw(sys.stderr, _describe("Dry run: would", effect, sys.stderr.isatty()))

    async def approves(self, effect: Effect, area: str | None) -> bool:
        if (effect.action, area) in self._always:
            self.tell(f"Allowed, as you said: {effect.action} {effect.target}")
            return True
        question = _describe("The script wants to", effect, True)
        if not (self._remembers and area):
            return await self.agrees(f"{question}Allow it?")
        where = inert(area).replace("\n", "\\n")
        question += f"Allow it? (a: always {effect.action} on {where}, in this chat)"
        if (key := await self._ask(question, "yna")) == "a":
            self._always.add((effect.action, area))
        return key != "n"

    async def trusts(self, host: str, url: str) -> bool:
        if not (self._vets_hosts and any(map(os.isatty, _STANDARD_STREAMS))):
            return True
        self._terminal = _open_terminal() if self._terminal < 0 else self._terminal
        detail = f"{cut(url, 2000)}\nYou did not name this host, and a request can carry your data."
        question = _describe("The script wants to", Effect("contact", host, detail), True)
        return await self.agrees(f"{question}Allow requests to it?")

    async def agrees(self, question: str) -> bool:
        return await self._ask(question, "yn") == "y"

    async def _ask(self, question: str, keys: str) -> str:
        self._is_asking = True
        try:
            with self.make_way():
                key = await self._key(question, keys)
                self._say(f"{_WORDS[key]}\n")
        finally:
            self._is_asking = False
        self._tell_news()
        return key

    def _tell_news(self) -> None:
        while self._news and not self._is_asking:
            with self.make_way():
                write(sys.stderr, f"{self._news.pop(0)}\n")

    async def _key(self, question: str, keys: str) -> str:
        """It polls, since macOS's kqueue cannot watch /dev/tty."""
        terminal, key = self._terminal, ""
        settings = termios.tcgetattr(terminal)
        tty.setcbreak(terminal, termios.TCSAFLUSH)  # keys typed beforehand do not count
        try:
            self._say(f"{question} [{'/'.join(keys)}] ")
            while key not in [*keys]:
                await asyncio.sleep(0.02)
                if select.select([terminal], [], [], 0)[0]:
                    typed = os.read(terminal, 1024) or _ESCAPE  # a closed terminal says no
                    key = "n" if typed in (_ESCAPE, _CTRL_D) else typed.decode("latin-1")
                    key = key.lower().rstrip("\r\n")
            return key
        finally:
            termios.tcsetattr(terminal, termios.TCSAFLUSH, settings)

    def _say(self, text: str) -> None:
        with open(self._terminal, "w", encoding="utf-8", errors="replace", closefd=False) as screen:
            screen.write(text)


def _open_terminal() -> int:
    """Standard input may be data, and standard error a file."""
    try:
        name = next(map(os.ttyname, filter(os.isatty, _STANDARD_STREAMS)), "/dev/tty")
        return os.open(name, os.O_RDWR | os.O_NOCTTY)
    except OSError:
        raise UsageError(
            "--confirm needs a terminal to ask on. Without one, try --dry-run."
        ) from None


def _describe(opening: str, effect: Effect, on_terminal: bool) -> str:
    def paint(text: str, style: str | None) -> str:
        plain = not (style and on_terminal) or os.environ.get("NO_COLOR")
        return text if plain else f"\x1b[{style}m{text}\x1b[0m"

    target = inert(effect.target).replace("\n", "\\n")
    lines = inert(effect.detail).split("\n") if effect.detail else []
    is_diff = effect.detail.startswith("--- ")
    shown = [paint(line, _COLOURS.get(line[:1])) if is_diff else f"  {line}" for line in lines]
    return "\n".join([paint(f"{opening} {effect.action} {target}", "1"), *shown]) + "\n"
