import asyncio
import sys
from contextlib import aclosing
from typing import Annotated

import typer

from llmbox.box import Box
from llmbox.cli.flags import with_flags
from llmbox.cli.streams import caution, piped_input, write
from llmbox.options import Grants, Limits, LoopOptions, ModelChoice


@with_flags
def ask(
    *,
    prompt: Annotated[list[str] | None, typer.Argument(metavar="PROMPT", hidden=True)] = None,
    grants: Grants,
    choice: ModelChoice,
    loop: LoopOptions,
    limits: Limits,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show only the answer.")] = False,
) -> None:
    """Ask one question. This is the default command.

    The answer goes to stdout; scripts and their output go to stderr.
    """
    from llmbox.agent.events import Answer
    from llmbox.cli.display import open_display

    async def follow() -> str:
        answer = ""
        async with Box(grants, limits, piped_input()) as box:
            if not quiet:
                caution(grants)
            with open_display(quiet) as show:
                async with aclosing(box.ask(" ".join(prompt or []), choice, loop)) as events:
                    async for event in events:
                        show(event)
                        answer = event.text if isinstance(event, Answer) else answer
        return answer

    write(sys.stdout, asyncio.Runner().run(follow()) + "\n")
