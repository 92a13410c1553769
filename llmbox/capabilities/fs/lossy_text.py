"""Keeps text that was read in the wrong encoding from being written back over its file.

Bytes that do not decode are read as U+FFFD. Writing that text back would destroy them for good.
"""

import asyncio
from contextlib import suppress

from llmbox.errors import CallError
from llmbox.formats.text import Decoder
from llmbox.mounts import disk
from llmbox.mounts.mounts import Place

REPLACEMENT = "\ufffd".encode()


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
