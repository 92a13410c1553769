"""A response's body on its way to the readers: into a spool, a little ahead of them."""

import asyncio
import codecs
import re
import uuid
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from llmbox.capabilities.http.messages import Response
from llmbox.errors import CallError
from llmbox.reader.client import Opened
from llmbox.reader.job import Remote
from llmbox.sources import compression
from llmbox.sources.content import is_binary
from llmbox.sources.shelf import SMALL, Shelf
from llmbox.sources.spool import Spool
from llmbox.sources.text import Decoder
from llmbox.system.wording import cut

WHAT = "a copy of a response"
_AHEAD = 16 << 20
_SNIFFED = 512
_PATIENCE_SECONDS = 0.05
_LATE_ERROR = re.compile(rb"(?m)^Code: \d+\. DB::Exception: .*\(version .*")
_LATE_ERROR_SIZE, _LINES_AFTER_ERROR = 1 << 14, 3


class Download:
    """`spend` is told of each piece's size, and raises if that is too much."""

    def __init__(self, response: Response, recodes: bool, spend: Callable[[int], None]) -> None:
        self.response = response
        self._remote = Remote(uuid.uuid4().hex, response.url, response.media_type)
        self._kept: Spool | Callable[[], Spool] = Spool(WHAT)
        self.size = 0
        self.is_text = True
        self._wanted: float = _AHEAD
        self._failure: Exception | None = None
        self._has_ended = False
        self._changed = asyncio.Condition()
        self._task = asyncio.create_task(self._fill(self._kept, recodes, spend))

    @property
    def is_whole(self) -> bool:
        return self._has_ended and not self._failure

    async def opened(self, name: str, inner: str = "") -> tuple[Opened, Spool]:
        """With the spool, which must be held for as long as it is being read."""
        await asyncio.wait([self._task], timeout=_PATIENCE_SECONDS)
        spool = self._kept if isinstance(self._kept, Spool) else self._kept()
        wait = None if self.is_whole else self._wait_for_more
        return Opened(
            name, spool.descriptor, inner=inner, wait_for_more=wait, remote=self._remote
        ), spool

    async def finish(self, shelf: Shelf | None) -> None:
        """It then holds no connection. On a shelf, a small one holds no descriptor either."""
        await self._wait_for_more(1 << 62)
        if shelf and isinstance(self._kept, Spool) and self.size <= SMALL:
            self._kept = shelf.put(self._kept[:])

    async def aclose(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        await self.response.aclose()

    async def _wait_for_more(self, size: int) -> int:
        async with self._changed:
            self._wanted = max(self._wanted, size + _AHEAD)
            self._changed.notify_all()
            await self._changed.wait_for(lambda: self.size > size or self._has_ended)
        if self._failure and self.size <= size:
            raise self._failure
        return self.size

    async def _fill(self, spool: Spool, recodes: bool, spend: Callable[[int], None]) -> None:
        try:
            async with aclosing(self.response), aclosing(self._pieces(recodes)) as pieces:
                async for piece in pieces:
                    spend(len(piece))
                    spool.add(piece)
                    async with self._changed:
                        self.size = len(spool)
                        self._changed.notify_all()
                        await self._changed.wait_for(lambda: self.size < self._wanted)
            _require_no_late_error(self.response, spool)
        except asyncio.CancelledError:
            self._failure = CallError("ECANCELED", f"ECANCELED: {self.response.url} was given up")
        except Exception as error:  # it is raised when a reader gets that far
            self._failure = error
        self._has_ended = True
        async with self._changed:
            self._changed.notify_all()

    async def _pieces(self, recodes: bool) -> AsyncGenerator[bytes, None]:
        """Text whose charset is declared becomes UTF-8, with a mark to overrule its own claim."""
        body, charset, head = self.response.body, self.response.charset, b""
        may_recode = recodes and charset not in (None, "utf-8")
        async for piece in body:
            if len(head := head + piece) >= (_SNIFFED if may_recode else 1):
                break
        is_wide = may_recode and str(charset).startswith("utf-16")
        is_packed = bool(compression.format_of(head)) or head.startswith((b"PK\3\4", b"PAR1"))
        self.is_text = not is_packed and (is_wide or not is_binary(head))
        decoder = Decoder(charset) if may_recode and self.is_text else None
        yield codecs.BOM_UTF8 + decoder.recode(head) if decoder else head
        async for piece in body:
            yield decoder.recode(piece) if decoder else piece
        if decoder:
            yield decoder.recode(b"", final=True)


def _require_no_late_error(response: Response, body: Spool) -> None:
    """ClickHouse has sent its 200 by the time that a long query fails, so it adds the error."""
    is_clickhouse = "x-clickhouse-query-id" in response.headers or "csv" in response.media_type
    found = _LATE_ERROR.search(end := body[-_LATE_ERROR_SIZE:] if is_clickhouse else b"")
    if found and end[found.end() :].count(b"\n") <= _LINES_AFTER_ERROR:
        reason = cut(found[0].decode(errors="replace"), 500)
        raise CallError("EHTTP", f"EHTTP: {response.url} failed after its first rows: {reason}")
