"""Has the reader find cited lines, with a few around each."""

import asyncio
from collections.abc import Iterable

from llmbox.effects.abridging import abridge
from llmbox.effects.evidence import Citation
from llmbox.errors import CallError
from llmbox.logs.jobs import Excerpts
from llmbox.reader.client import Reader, Supply
from llmbox.redaction.redactor import Redactor

AROUND, WIDTH = 2, 500
_READ_WIDTH = 32_000  # so that an error far along a line is found
_HEADER_LINES = range(1, 5)  # which tell the redactor what a table's columns hold
_SECONDS = 120


async def cite(
    reader: Reader, supply: Supply, path: str, lines: Iterable[int], redactor: Redactor
) -> dict[int, Citation]:
    """The reading is not counted in the receipt."""
    lines = set(lines)
    near = {line + step for line in lines for step in range(-AROUND, AROUND + 1)}
    question = Excerpts({*near, *_HEADER_LINES}, _READ_WIDTH)
    try:
        async with asyncio.timeout(_SECONDS):
            (found, count), _ = await reader.ask(question, supply._replace(on_read=None))
    except (CallError, TimeoutError) as error:
        problem = f"it could not be checked: {redactor(str(error)) or 'that took too long'}"
        return {line: Citation(path, line, problem=problem) for line in lines}

    def citation(line: int) -> Citation:
        if str(line) not in found:
            problem = f"the file has {count:,} lines" if line else "lines count from 1"
            return Citation(path, line, problem=problem)
        around = [x for x in range(line - AROUND, line + AROUND + 1) if str(x) in found]
        numbers = [*(x for x in _HEADER_LINES if x < around[0]), *around]
        texts = redactor.pieces([piece for x in numbers for piece in (found[str(x)], "\n")])[::2]
        texts = [each[: _READ_WIDTH // 2] for each in texts]  # a secret at the very end may be cut
        shown, at = [abridge(each, WIDTH) for each in texts[-len(around) :]], around.index(line)
        return Citation(path, line, shown[at], None, tuple(shown[:at]), tuple(shown[at + 1 :]))

    return {line: citation(line) for line in lines}
