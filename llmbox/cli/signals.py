"""Being told to stop. `kill` and a closed terminal get the same clean-up as Ctrl-C."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any

import typer


def run_to_end(work: Coroutine[Any, Any, None]) -> None:
    """The loop is left open: closing it would wait for threads that cannot be cancelled."""
    runner, received = asyncio.Runner(), []
    loop = runner.get_loop()

    async def main() -> None:
        def stop(number: int) -> None:
            received.append(number)
            loop.remove_signal_handler(number)  # a second one kills
            task.cancel()

        task: Any = asyncio.current_task()
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                loop.add_signal_handler(number, stop, number)
        await work

    try:
        runner.run(main())
    except asyncio.CancelledError:
        raise typer.Exit(128 + received[0]) from None
    finally:
        for number in (signal.SIGTERM, signal.SIGHUP):
            loop.remove_signal_handler(number)
