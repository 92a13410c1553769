"""Keeps text that was read in the wrong encoding from being written back over its file.

Bytes that do not decode are read as U+FFFD. Writing that text back would destroy them for good.
"""

import asyncio
from contextlib import suppress

from llmbox.errors import CallError
from llmbox.sources.mounts import disk
from llmbox.sources.mounts.mounts import Place
from llmbox.sources.spool import Spool
from llmbox.sources.text import Decoder

REPLACEMENT = "\ufffd".encode()
SAMPLE_SIZE = 1 << 18
_SEARCHED_AT_ONCE = 1 << 22


def is_lossy(data: bytes) -> bool:
    """Whether it is text that holds U+FFFD. Other data can have those bytes by chance."""
    if REPLACEMENT not in data:
        return False
    (decoder := Decoder()).recode(data, final=True)
    return not decoder.lossy


def refuse_to_mix(place: Place, start: bytes) -> None:
    """For UTF-8 that is to be added to a file with that start."""
    (decoder := Decoder()).recode(start)
    if decoder.lossy:
        raise CallError(
            "EILSEQ",
            f"EILSEQ: '{place.path}' is not valid {decoder.encoding.name}, so nothing was added."
            ' Pass its encoding, such as {encoding: "windows-1252"}, or {encoding: "utf-8"}',
            path=place.path,
        )


async def refuse_over(place: Place) -> None:
    """For new text that holds U+FFFD: raises if the file there has bytes that do not decode."""
    decoder = Decoder()
    with suppress(FileNotFoundError), disk.open_file(place) as file:
        while not decoder.lossy and (piece := file.read(1 << 20)):
            decoder.recode(piece)
            await asyncio.sleep(0)
        decoder.recode(b"", final=True)
    if decoder.lossy:
        raise CallError(
            "EILSEQ",
            f"EILSEQ: '{place.path}' is not valid {decoder.encoding.name}, and the new text has"
            " U+FFFD where its characters were, so it was not written. Pass the file's encoding"
            ' when you read it and when you write it, such as {encoding: "windows-1252"}',
            path=place.path,
        )


async def is_in(rows: Spool) -> bool:
    for at in range(0, len(rows), _SEARCHED_AT_ONCE):
        if REPLACEMENT in rows[at : at + _SEARCHED_AT_ONCE + len(REPLACEMENT)]:
            return True
        await asyncio.sleep(0)
    return False
