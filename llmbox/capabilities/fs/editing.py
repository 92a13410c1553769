"""Has the reader find an edit's match, and make the diff that the person is shown."""

import asyncio
import os

from llmbox.formats.jobs import Diff, Edit
from llmbox.reader.client import Reader

MAX_DIFFED = 1 << 20
_DIFF_SECONDS = 1


async def edited(
    reader: Reader, path: str, data: bytes, old: str, new: str, encoding: str | None
) -> bytes:
    (start, end, replacement), _ = await reader.ask(Edit(path, data, old, new, encoding))
    return b"".join([memoryview(data)[:start], replacement, memoryview(data)[end:]])


async def diff(reader: Reader, path: str, before: bytes | None, after: bytes) -> str:
    """`before` is None for a new file, and need be no longer than MAX_DIFFED + 1."""
    if max(len(before or b""), len(after)) <= MAX_DIFFED:
        question = Diff(os.devnull if before is None else path, path, before or b"", after)
        await reader.ready()
        try:
            async with asyncio.timeout(_DIFF_SECONDS):
                made, _ = await reader.ask(question)
        except TimeoutError:
            made, _ = await reader.ask(question._replace(is_coarse=True))
        if made is not None:
            return made.encode(errors="replace").decode()
    return f"{len(after):,} bytes: too large to show, or not text"
