import asyncio
import sys
from contextlib import aclosing
from pathlib import Path
from typing import Annotated

import typer

from llmbox.box import Box
from llmbox.cli.flags import with_flags
from llmbox.cli.progress import ProgressLine
from llmbox.cli.streams import caution, piped_input, write, write_data
from llmbox.errors import ScriptError, UsageError
from llmbox.options import Grants, Limits
from llmbox.sandbox.sandbox import Failure, Output


@with_flags
def run(
    *,
    file: Annotated[str | None, typer.Argument(metavar="FILE", hidden=True)] = None,
    code: Annotated[
        str | None, typer.Option("--eval", "-e", metavar="CODE", help="Run this, not a file.")
    ] = None,
    grants: Grants,
    limits: Limits,
) -> None:
    """Run a script in the sandbox, with no model.

    console.log and the script's last value go to stdout; console.error and console.warn go to
    stderr.
    """
    if (file is None) == (code is None):
        raise UsageError("Give one script: llmbox run FILE, or llmbox run -e CODE")
    script = _read(file) if file is not None else code or ""
    caution(grants)
    asyncio.Runner().run(_follow(script, Box(grants, limits, piped_input())))


async def _follow(script: str, box: Box) -> None:
    async with box, aclosing(box.sandbox.run(script)) as events:
        with ProgressLine() as progress:
            async for event in events:
                if isinstance(event, Failure):
                    raise ScriptError(event.message)
                if not isinstance(event, Output):
                    progress.show(event)
                    continue
                progress.make_way_for(event.text)
                if event.stream == "stdout":
                    write_data(event.text)
                else:
                    write(sys.stderr, event.text)


def _read(file: str) -> str:
    from llmbox.capabilities.text import Decoder

    decoder = Decoder()
    try:
        script = decoder.decode(Path(file).read_bytes(), final=True)
    except OSError as error:
        raise UsageError(f"Cannot read the script {file}: {error.strerror}.") from error
    if decoder.lossy:
        raise UsageError(f"The script {file} is not UTF-8. Save it again as UTF-8.")
    return script
