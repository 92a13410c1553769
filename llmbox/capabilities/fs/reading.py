"""A file's contents, a piece at a time."""

import os
from collections.abc import Iterator

from llmbox.capabilities.fs import disk
from llmbox.capabilities.fs.mounts import Place
from llmbox.capabilities.text import Decoder
from llmbox.sandbox.capability import CallError, Result

PIECE_SIZE = 1 << 18
MAX_WHOLE_MB = 500  # V8's longest string has 536,870,888 characters


def whole_text(place: Place, encoding: str | None) -> Iterator[Result]:
    decoder = Decoder(encoding)
    with disk.open_file(place) as file:
        _require_fits(place, os.fstat(file.fileno()).st_size)
        while piece := file.read(PIECE_SIZE):
            _require_fits(place, file.tell())
            yield Result(body=decoder.decode(piece))
    if (rest := decoder.decode(b"", final=True)) or decoder.lossy:
        yield Result(body=rest, warning=decoder.warning(place.path))


def _require_fits(place: Place, size: int) -> None:
    if size > MAX_WHOLE_MB << 20:
        message = (
            f"EFBIG: '{place.path}' is too large for one string: the limit is {MAX_WHOLE_MB} MB."
            " Split it into smaller files."
        )
        raise CallError("EFBIG", message, path=place.path)
