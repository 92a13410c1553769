import asyncio
import sys
from contextlib import aclosing
from typing import Annotated

import typer

from llmbox.box import Box, earlier_run
from llmbox.cli.approval import Approver
from llmbox.cli.ending import ending
from llmbox.cli.flags import AsJson, Quiet, with_flags
from llmbox.cli.streams import caution, complain, piped_input, write
from llmbox.options import Conduct, Grants, Limits, LoopOptions, ModelChoice, Resumption


@with_flags
def ask(
    *,
    prompt: Annotated[list[str] | None, typer.Argument(metavar="PROMPT", hidden=True)] = None,
    grants: Grants,
    choice: ModelChoice,
    loop: LoopOptions,
    limits: Limits,
    conduct: Conduct,
    resumption: Resumption,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Ask one question. This is the default command.

    The answer goes to stdout; scripts, their output and the receipt go to stderr.
    """
    from llmbox.cli.display import open_display
    from llmbox.providers.model import Model

    person = Approver(conduct.confirm)
    box = Box(grants, limits, conduct, person, piped_input())

    async def follow() -> None:
        async with box, aclosing(Model(choice)) as model:
            events = box.ask(" ".join(prompt or []), model, loop, earlier_run(resumption))
            with open_display(quiet, person) as show:
                async with aclosing(events):
                    async for event in events:
                        show(event)

    if not quiet:
        caution(grants)
    with ending(box, quiet, as_json):
        asyncio.Runner().run(follow())
        if not as_json:
            write(sys.stdout, f"{box.record.answer}\n")
        if loop.save:
            outcome = box.save_job(loop.save)
            if not (quiet and box.job):
                complain(outcome)
