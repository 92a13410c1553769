"""Bytes to text: UTF-8, or what a byte-order mark says, or the encoding that was named."""

import codecs
from collections.abc import Callable
from typing import AnyStr

import webencodings

from llmbox.errors import CallError

WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_MARKS = (codecs.BOM_UTF8, *WIDE_MARKS)
_COUNTED = 4 << 20


class Decoder:
    """Bytes that do not decode become U+FFFD, and set `lossy`. `on_loss` is told of the first."""

    def __init__(
        self, encoding: str | None = None, on_loss: Callable[["Decoder"], None] = lambda _: None
    ) -> None:
        if not (named := webencodings.lookup(encoding or "utf-8")):
            message = f"Unknown encoding {encoding!r}: use a name such as utf-16le or windows-1252"
            raise CallError("ERR_ENCODING_NOT_SUPPORTED", message)
        self.encoding = named
        self.lossy = False
        self._on_loss = on_loss
        self.line = 1  # or 0, once it is not known
        self._seen, self._where = 0, ""
        self._head, self._is_past_mark = b"", False
        self._decoder: codecs.IncrementalDecoder | None = None

    def decode(self, data: bytes, final: bool = False) -> str:
        if not self._decoder:
            self._head += data
            if len(self._head) < len(codecs.BOM_UTF8) and not final:
                return ""
            mark = next(filter(self._head.startswith, () if self._is_past_mark else _MARKS), b"")
            self.encoding = webencodings.decode(mark, self.encoding)[1]
            self._decoder = self.encoding.codec_info.incrementaldecoder()
            data, self._head = self._head[len(mark) :], b""
        state = self._decoder.getstate()
        try:
            return self._counted(self._decoder.decode(data, final))
        except UnicodeError as error:
            self._where = self._place_of(error)
            self.lossy, self._decoder.errors = True, "replace"
            self._decoder.setstate(state)
            self._on_loss(self)
            return self._decoder.decode(data, final)

    def recode(self, data: bytes, final: bool = False) -> bytes:
        """To valid UTF-8. Most logs are ASCII, which needs nothing done."""
        pending = self._decoder.getstate()[0] if self._decoder else self._head
        if self.encoding.name == "utf-8" and not pending and data.isascii():
            self._is_past_mark |= bool(data)
            self._counted(data)
            return data
        return self.decode(data, final).encode()

    def _counted(self, text: AnyStr) -> AnyStr:
        """Only near the start, since counting lines takes longer than reading them."""
        self._seen += len(text)
        if self.line and self._seen < _COUNTED:
            self.line += text.count("\n") if isinstance(text, str) else text.count(b"\n")
        else:
            self.line = 0
        return text

    def _place_of(self, error: UnicodeError) -> str:
        if not isinstance(error, UnicodeDecodeError):
            return ""
        before = self.encoding.codec_info.decode(error.object[: error.start], "replace")[0]
        line, words = self.line + before.count("\n"), before.rpartition("\n")[2][-40:]
        return f", first {f'on line {line:,}, ' * bool(self.line)}after {words!r}"

    def warning(self, name: str) -> str:
        """Once it is `lossy`."""
        return (
            f"{name} has bytes that are not valid {self.encoding.name},"
            f" shown as U+FFFD{self._where}."
            ' If it has another encoding, pass the option, such as {encoding: "windows-1252"}.'
        )
