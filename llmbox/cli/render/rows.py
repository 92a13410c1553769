"""--out csv and --out ndjson, which leave standard output to the rows."""

import asyncio
import codecs
import sys
from typing import TextIO

from llmbox.cli.render import pipes
from llmbox.cli.render.streams import write_data
from llmbox.config.options import ON_STDOUT
from llmbox.errors import UsageError
from llmbox.outcomes import Data
from llmbox.runs.options import Options


def stream_for_words(options: Options, as_json: bool) -> TextIO:
    if (out := options.grants["out"]) not in ON_STDOUT:
        return sys.stdout
    if as_json:
        raise UsageError(f"--json and --out {out} both need stdout. Give --out a file's name.")
    return sys.stderr


async def write_rows(data: Data) -> None:
    """Without the mark that a file has for a spreadsheet's sake."""
    for text in codecs.iterdecode(data.pieces(), "utf-8-sig", "replace"):
        write_data(text)
        await pipes.readers_catch_up(unless=asyncio.Future())
