"""The keyboard while llmbox works: Esc and Ctrl-C interrupt, and other keys wait for the prompt."""

import asyncio
import signal
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from prompt_toolkit.application import get_app_session
from prompt_toolkit.input.typeahead import clear_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

T = TypeVar("T")

_ESCAPE_SECONDS = 0.05  # after which Esc is a key, and not the start of an arrow key's code


class Interrupted(Exception):
    pass


class Interrupts:
    def __init__(self) -> None:
        self._input = get_app_session().input

    async def allow(self, work: Coroutine[Any, Any, T]) -> T:
        """Raises Interrupted, once the work has cleaned up after itself."""
        loop, task = asyncio.get_running_loop(), asyncio.create_task(work)

        def interrupt() -> None:
            if not task.cancelling():
                task.cancel()

        def take(keys: list[KeyPress]) -> None:
            if (keys and keys[-1].key == Keys.Escape) or any(k.key == Keys.ControlC for k in keys):
                interrupt()
            else:
                store_typeahead(self._input, keys)

        def on_pause() -> None:
            if not task.done():
                take(self._input.flush_keys())

        def on_input() -> None:
            take(self._input.read_keys())
            if self._input.closed:
                interrupt()
            loop.call_later(_ESCAPE_SECONDS, on_pause)

        loop.add_signal_handler(signal.SIGINT, interrupt)
        try:
            with self._input.raw_mode(), self._input.attach(on_input):
                await asyncio.wait([task])
        finally:
            loop.remove_signal_handler(signal.SIGINT)
            if not task.done():  # the chat itself was told to stop
                interrupt()
                await asyncio.wait([task])
        if task.cancelled():
            raise Interrupted
        return task.result()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For an approval. Keys typed before it were not meant as the next message either."""
        clear_typeahead(self._input)
        with self._input.detach(), self._input.cooked_mode():
            yield
