"""Changing text in a file's own encoding and line ends."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import islice

import webencodings

from llmbox.errors import CallError
from llmbox.sources.text import Decoder

_MAX_COUNTED, _MAX_COMPARED = 10_000, 10_000_000  # matches, and their bytes
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def encoded_like(head: bytes, text: str, encoding: str | None) -> bytes:
    """The text as a file that starts with `head` would hold it."""
    Decoder(encoding)  # refuses a name that it does not know
    try:
        if wide := _WIDE.get(head[:2]):
            return text.encode(wide)
        marked = head.startswith(codecs.BOM_UTF8)
        return webencodings.encode(text, "utf-8" if marked else encoding or "utf-8")
    except UnicodeEncodeError as error:
        raise CallError(
            "EILSEQ", f"The text cannot be saved in the file's encoding: {error}"
        ) from None


def encoding_marked_in(head: bytes) -> str | None:
    """That which a file's byte-order mark names."""
    (decoder := Decoder()).decode(head, final=True)
    return decoder.encoding.name if head.startswith((codecs.BOM_UTF8, *_WIDE)) else None


def encoded_for(head: bytes, text: str, encoding: str) -> bytes:
    """A whole file in that encoding. The old file's byte-order mark is kept, if it fits."""
    name = Decoder(encoding).encoding.name
    is_marked = name.startswith("utf-16") or (name == "utf-8" and head == codecs.BOM_UTF8)
    return encoded_like(b"", "\ufeff" * is_marked + text.removeprefix("\ufeff" * is_marked), name)


def edit(
    path: str, data: bytes, old: str, new: str, encoding: str | None
) -> tuple[int, int, bytes]:
    """Which bytes to replace, and with what. All but the match stay as they are."""

    def as_bytes(text: str) -> bytes:
        return encoded_like(data, text, encoding)

    if not old:
        raise CallError("ERR_INVALID_ARG_VALUE", "fs.edit: oldText is empty. fs.append adds text")
    if 0 < data.count(as_bytes("\r\n")) == data.count(as_bytes("\n")):
        old, new = (re.sub(r"(?<!\r)\n", "\r\n", each) for each in (old, new))
    elif (
        "\n" in old
        and as_bytes(old) not in data
        and (lines := _across_line_ends(data, old, as_bytes))
    ):
        old, new = lines, re.sub(r"\r?\n", "\r\n" if "\r\n" in lines else "\n", new)
    if not (old + new).isascii() and _is_lossy(data, encoding):
        message = (
            f"'{path}' is not UTF-8: pass its encoding, such as {{encoding: \"windows-1252\"}}"
        )
        raise CallError("EILSEQ", message)
    wanted, unit = as_bytes(old), len(as_bytes(" "))
    most = max(2, min(_MAX_COUNTED, _MAX_COMPARED // len(wanted)))
    found = list(islice((start for start in _starts(data, wanted) if start % unit == 0), most))
    if len(found) != 1:
        count = f"{len(found):,}{' or more' if len(found) == most else ''}"
        advice = "Include more of the text around it" if found else "Copy it exactly from the file"
        message = f"fs.edit needs exactly one match in '{path}', and found {count}. {advice}."
        raise CallError("EINVAL", message, matches=len(found))
    return found[0], found[0] + len(wanted), as_bytes(new)


def _across_line_ends(data: bytes, old: str, as_bytes: Callable[[str], bytes]) -> str | None:
    """The text with the line ends that it has in a file that mixes them."""
    lines = re.split(r"\r?\n", old)
    ending = b"(%b|%b)" % (re.escape(as_bytes("\r\n")), re.escape(as_bytes("\n")))
    found = [*islice(re.finditer(ending.join(re.escape(as_bytes(x)) for x in lines), data), 2)]
    if len(found) != 1:
        return None
    ends = ["\n" if each == as_bytes("\n") else "\r\n" for each in found[0].groups()]
    return "".join(line + end for line, end in zip(lines, [*ends, ""], strict=True))


def _starts(data: bytes, wanted: bytes) -> Iterator[int]:
    """Matches may overlap."""
    at = -1
    while (at := data.find(wanted, at + 1)) >= 0:
        yield at


def _is_lossy(data: bytes, encoding: str | None) -> bool:
    decoder = Decoder(encoding)
    for start in range(0, len(data), 1 << 20):
        decoder.decode(data[start : start + (1 << 20)])
    decoder.decode(b"", final=True)
    return decoder.lossy
