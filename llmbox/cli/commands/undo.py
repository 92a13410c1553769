import asyncio
import os
from contextlib import suppress

import typer

from llmbox.cli.flags import RunId
from llmbox.cli.render.approval import Approver
from llmbox.cli.render.streams import complain, inert, on_terminal, say
from llmbox.cli.render.undo import undo_report
from llmbox.errors import UsageError
from llmbox.history import store
from llmbox.system.wording import when

_MAX_SHOWN = 10


def undo(run: RunId = None) -> None:
    """Take back a run's changes to files. By default, the last run that wrote."""
    from llmbox.history import undo

    run = run or _last_that_wrote()
    try:
        outcome = undo.undo(run)
    except KeyboardInterrupt:
        complain(f"Interrupted. `llmbox undo {run}` does the rest.")
        raise
    say(undo_report(outcome))
    raise typer.Exit(1 if outcome.left else 0)


def _last_that_wrote() -> str:
    """If it was run in another folder, the person may not have meant it."""
    from llmbox.history.undo import last_that_wrote, look

    if not (last := last_that_wrote()):
        raise UsageError("Nothing to undo. `llmbox history` lists the runs.")
    found, title = look(last), ""
    folder = found.folder
    with suppress(UsageError):
        run = store.load(found.run)
        folder, title = run.folder, f"{when(run.started)}  {store.title(run)[:200]}"
    if folder is None:
        folder = os.path.commonpath([os.path.dirname(each) for each in found.paths] or ["/"])
    if folder == os.getcwd():
        return found.run
    elsewhere = f"The last run that wrote, {found.run}, was in another folder: {folder}"
    if not on_terminal():
        raise UsageError(
            f"{elsewhere}\nNothing was undone. If you mean that run, type: llmbox undo {found.run}"
        )
    more = len(found.paths) - _MAX_SHOWN
    lines = [title, *found.paths[:_MAX_SHOWN], f"and {more:,} more" if more > 0 else ""]
    question = "\n  ".join([elsewhere, *filter(None, lines)])
    if not asyncio.run(Approver(will_ask=True).agrees(f"{inert(question)}\nUndo it?")):
        complain("Nothing was undone. `llmbox undo ID` takes back another run.")
        raise typer.Exit(1)
    return found.run
