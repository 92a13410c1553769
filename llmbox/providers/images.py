"""Pictures for the model, in the formats that the hosted providers share."""

import base64
import os
import re
from dataclasses import dataclass

from llmbox.errors import UsageError

MAX_BYTES = 5_000_000
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


@dataclass(frozen=True)
class Image:
    media_type: str
    base64: str

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


def media_type(head: bytes) -> str | None:
    return next((k for k, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)


def from_bytes(data: bytes, name: str) -> Image:
    if not (kind := media_type(data)):
        raise UsageError(f"{name} is not a PNG, JPEG, GIF or WebP image. Convert it to one.")
    if len(data) > MAX_BYTES:
        raise UsageError(f"The image {name} is over {MAX_BYTES // 10**6} MB. Scale it down.")
    return Image(kind, base64.b64encode(data).decode())


def load(path: str | os.PathLike[str]) -> Image:
    try:
        with open(path, "rb") as file:
            return from_bytes(file.read(MAX_BYTES + 1), os.fspath(path))
    except OSError as error:
        raise UsageError(f"Cannot read the image {path}: {error.strerror}.") from error
