"""Has the reader find cited lines, with a few around each."""

import asyncio
import json
from collections.abc import Iterable

from llmbox.effects.evidence import Citation
from llmbox.errors import CallError
from llmbox.reader.client import Origin, Reader
from llmbox.sandbox.masking import Mask
from llmbox.system.wording import cut

AROUND, WIDTH = 2, 500
_READ_WIDTH = 8 * WIDTH  # so that a secret across the cut is still known
_SECONDS = 120


async def cite(
    reader: Reader, origin: Origin, path: str, lines: Iterable[int], mask: Mask, **more: object
) -> dict[int, Citation]:
    lines = set(lines)
    wanted = sorted({line + step for line in lines for step in range(-AROUND, AROUND + 1)})
    arguments = {"lines": wanted, "width": _READ_WIDTH, "max_memory": reader.max_memory, **more}
    try:
        async with asyncio.timeout(_SECONDS):
            found, count = json.loads((await reader.gather("excerpts", arguments, origin)).body)
    except (CallError, TimeoutError) as error:
        problem = f"it could not be checked: {mask(str(error)) or 'that took too long'}"
        return {line: Citation(path, line, problem=problem) for line in lines}

    def shown(numbers: Iterable[int]) -> tuple[str, ...]:
        texts = (mask(found[str(each)]) for each in numbers if str(each) in found)
        return tuple(cut(text, WIDTH) for text in texts)

    def citation(line: int) -> Citation:
        if not (text := shown([line])):
            problem = f"the file has {count:,} lines" if line else "lines count from 1"
            return Citation(path, line, problem=problem)
        before, after = range(line - AROUND, line), range(line + 1, line + AROUND + 1)
        return Citation(path, line, text[0], None, shown(before), shown(after))

    return {line: citation(line) for line in lines}
