"""Files as one UTF-8 text in which every line ends with \\n, for reading/lines.js."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from llmbox.errors import CallError
from llmbox.reader.report import BINARY, unsearched
from llmbox.sources.content import MAX_WHOLE_MB, Content, is_binary
from llmbox.sources.text import Decoder

if TYPE_CHECKING:
    from llmbox.formats.text.sieve import Sieve

WORTH_SIFTING = 8 << 20  # starting the sieve takes as long as reading this much
_HEAD_SIZE = 1 << 14
_IF_TEXT = 'A file that is named is always read. If it is UTF-16, pass {encoding: "utf-16le"}.'
_BINARY = BINARY._replace(advice=_IF_TEXT)


class LineReader:
    """The script wants only lines that hold one of the `needles`, and tests those itself.

    For `grep`, a line of \\r and its name in JSON goes before each file, lines that are left out
    become empty ones, and files that were not named are passed over if they cannot be read.
    """

    def __init__(
        self,
        encoding: str | None,
        max_memory: int,
        needles: Sequence[str] = (),
        any_case: bool = False,
        grep: bool = False,
    ) -> None:
        self.encoding, self.is_grep = encoding, grep
        self._needles, self._any_case = needles, any_case
        self._max_line_mb = min(MAX_WHOLE_MB, max_memory * 3 // 4)
        self._seen = 0
        self._sieve: Sieve | None = None

    def text(self, content: Content) -> Iterator[bytes]:
        is_optional, is_first, unended = self.is_grep and content.found != "named", True, 0
        unopened = content.report.mark()
        try:
            for text in _with_newlines(self._utf8(content)):
                if is_first and not (text := text.lstrip(b"\0")):  # as copytruncate leaves
                    continue
                if is_first and is_binary(text):
                    if is_optional or content.found == "member":
                        content.report.take_back(unopened)
                        return content.report.skipped.add(_BINARY, content.name)
                    content.warn("binary files", f"it looks binary. {_IF_TEXT}")
                if is_first and self.is_grep:
                    yield b"\r%b\n" % json.dumps(content.name).encode()
                is_first, last = False, text.rfind(b"\n")
                unended = unended + len(text) if last < 0 else len(text) - last - 1
                if unended > self._max_line_mb << 20:
                    raise content.error("EFBIG", self._too_long())
                yield text
        except CallError as error:
            if not is_optional or error.code == "ERR_ENCODING_NOT_SUPPORTED":
                raise
            content.report.add(unsearched(error))
        if unended:
            yield b"\n"

    def _utf8(self, content: Content) -> Iterator[bytes]:
        decoder, pieces = content.decoder(self.encoding), content.unpacked()
        for piece in pieces:
            self._seen += len(piece)
            if self._needles and self._seen > WORTH_SIFTING and len(piece) > _HEAD_SIZE:
                yield decoder.recode(piece[:_HEAD_SIZE])  # which says what kind of file it is
                yield from self._sifted(content, piece[_HEAD_SIZE:], pieces, decoder)
            else:
                yield decoder.recode(piece)
        yield decoder.recode(b"", final=True)

    def _sifted(
        self, content: Content, piece: bytes, rest: Iterator[bytes], decoder: Decoder
    ) -> Iterator[bytes]:
        from llmbox.formats.text.sieve import Sieve

        decoder.line = 0
        self._sieve = sieve = self._sieve or Sieve(self._needles, self._any_case, self.is_grep)
        if decoder.encoding.name != "utf-8" or not all(map(str.isascii, self._needles)):
            return map(sieve.sift, map(decoder.recode, chain([piece], rest)))
        # No bad byte can hide an ASCII needle, so only what is kept need be decoded.
        if content.descriptor is None or content.is_packed:
            return map(decoder.recode, map(sieve.sift, chain([piece], rest)))
        content.read_at = sieve.read
        return map(decoder.recode, chain([sieve.sift(piece)], rest))

    def _too_long(self) -> str:
        limit = "" if self._max_line_mb == MAX_WHOLE_MB else ", too long for --max-memory"
        advice = "If it is JSON, use rows; createReadStream gives any file in pieces"
        return f"it has a line of over {self._max_line_mb} MB{limit}. {advice}"


def _with_newlines(texts: Iterator[bytes]) -> Iterator[bytes]:
    after_return = False
    for text in filter(None, texts):
        is_paired, after_return = after_return and text.startswith(b"\n"), text.endswith(b"\r")
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if text := text[is_paired:]:
            yield text
