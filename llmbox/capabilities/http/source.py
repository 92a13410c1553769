"""Responses as a source. Each call of a reader makes its requests afresh, and each of them once."""

import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from llmbox.capabilities.http.client import Client
from llmbox.capabilities.http.downloads import WHAT, Download
from llmbox.capabilities.http.messages import Request, Response, request_of
from llmbox.capabilities.http.paging import Unread
from llmbox.errors import CallError
from llmbox.notes import Note
from llmbox.reader.client import Opened, Supply
from llmbox.sandbox.capability import Call, Result
from llmbox.sources.file_kinds import WITH_PARTS, is_url
from llmbox.sources.shelf import Shelf
from llmbox.sources.source import Source, Use
from llmbox.system.wording import cut

MAX_SPOOLED_GB = 100
MAX_PAGES = 1000
_MOST_IN_USE = 100
_EXCERPT = 1000  # of an error's body
_INTO_A_FILE = re.compile(rf"(/[^?]*?{WITH_PARTS})/([^?]+)(\?.*)?")


@dataclass(eq=False)
class _Page:
    """One request that a reader's call stands for."""

    name: str
    request: Request
    first: Request  # of the pages that led to it
    call: Call
    is_read_once: bool = False  # logs and queries go back to a file
    download: Download | None = None
    inner: str = ""  # what is wanted in it, as an archive, a workbook or a database
    following: "_Page | None" = None
    notes: list[Note] = field(default_factory=list)
    is_followed: bool = False  # to its next page


class Responses(Source):
    common_start = ""

    def __init__(self, client: Client, unread: Unread) -> None:
        self._client, self._unread = client, unread
        self._pages: dict[str, _Page] = {}  # by their names
        self._in_use: dict[_Page, None] = {}  # those whose downloads have not been closed
        self._shelf, self._spent = Shelf(WHAT), 0
        self.has_packed = False  # what no scrubbing on the way in could see into

    def claims(self, name: str) -> bool:
        return is_url(name.lower())

    def is_local(self, name: str) -> bool:
        return False

    async def open(self, call: Call) -> Result:
        """Takes note of a request, which is made when a reader asks for the name that it gives."""
        request = request_of(call, call.argument("url", str), call.body)
        return Result(self._add(request, call, bool(call.optional("isReadOnce", bool))).name)

    def prepare(self, name: str, call: Call) -> str:
        body = (call.optional("text", str) or "").encode(errors="replace")
        return self._add(request_of(call, name, body), call).name

    def supply(self, names: list[str], use: Use, since: float | None = None) -> Supply:
        given: list[_Page] = []  # the latest

        async def on_end() -> None:
            for page in given:
                await self._release(page)

        return Supply(self._files(names, use in ("tables", "all"), given), on_end=on_end)

    def count(self, name: str, size: int) -> None:
        """The receipt has the request."""

    def is_visible(self, path: str) -> bool:
        return True

    async def forget(self) -> None:
        """At a script's end."""
        for page in [*self._in_use]:
            await self._release(page, is_last_use=True)
        self._pages.clear()
        self._shelf, self._spent, self.has_packed = Shelf(WHAT), 0, False

    def _add(self, request: Request, call: Call, is_read_once: bool = False) -> _Page:
        """Its name is its URL, with a number if another request had that too."""
        name, number = request.target.url, 1
        while name in self._pages and self._pages[name].request != request:
            name = f"{request.target.url}#{(number := number + 1)}"
        page = self._pages[name] = _Page(name, request, request, call, is_read_once)
        return page

    def _find(self, name: str) -> tuple[_Page, str | None]:
        """With the rest of the name, if it is that of a member."""
        if name in self._pages:
            return self._pages[name], None
        for each in self._pages.values():
            if each.download and name.startswith(start := f"{_shown(each)}/"):
                return each, name.removeprefix(start)
        raise CallError("EINVAL", f"EINVAL: {cut(name, 200)} was not requested")

    async def _files(
        self, names: list[str], follows: bool, given: list[_Page]
    ) -> AsyncGenerator[Sequence[Opened | Note], None]:
        """The reader asks for a file while it is still reading the one before."""
        for page, member in map(self._find, names):
            seen = {page.request.target.url}
            while True:
                if given:  # so that a thousand pages do not hold a thousand connections
                    await self._put_by(given.pop())
                page.is_followed |= follows
                download = page.download or await self._download(page)
                given.append(page)
                opened, _held = await download.opened(_shown(page), member or page.inner)
                self.has_packed |= not download.is_text
                yield [*page.notes, opened]
                if not (follows and (following := self._next(page, download.response, seen))):
                    break
                page = following

    async def _put_by(self, page: _Page) -> None:
        if page.download:
            await page.download.finish(None if page.is_read_once else self._shelf)
            await self._release(page)

    async def _release(self, page: _Page, is_last_use: bool = False) -> None:
        """Once a reader has done with it for now."""
        if not (download := page.download) or page not in self._in_use:
            return
        if download.is_whole or page.is_read_once or is_last_use:
            del self._in_use[page]
            page.download = None if page.is_read_once else download
            await download.aclose()
            if download.is_whole:
                await self._unread.note(download, page.first, page.is_followed)
                await download.finish(None if page.is_read_once else self._shelf)

    def _next(self, page: _Page, response: Response, seen: set[str]) -> _Page | None:
        if not (target := response.next_page):
            return None
        if target.url in seen:
            self._unread.warn(
                response, "links to a page that was read already, so reading stopped."
            )
            return None
        if target.origin != response.request.target.origin:
            self._unread.warn(
                response, f"has its next page on another origin, so it was not read: {target.url}"
            )
            return None
        if len(seen) == MAX_PAGES:
            reason = f"it has over {MAX_PAGES:,} pages. Ask for larger pages, or for less"
            raise CallError("EFBIG", f"EFBIG: {page.name} was not read to its end: {reason}")
        if response.request.body:
            self._unread.warn(
                response, "has a next page, which was requested by GET, with no body."
            )
        seen.add(target.url)
        if not page.following:
            request = response.request.following(target)
            page.following = self._add(request, page.call, page.is_read_once)
            page.following.first = page.first
        return page.following

    async def _download(self, page: _Page) -> Download:
        for each in [*self._in_use][:-_MOST_IN_USE]:  # a query does not say when it has done
            await self._put_by(each)
        request, target = page.request, page.request.target
        response, notes = await self._client.send(request, page.call)
        into = request.only_reads and _INTO_A_FILE.fullmatch(target.path)
        if into and response.status in (400, 403, 404):  # the server knows only the file itself
            await response.aclose()
            request = replace(request, target=replace(target, path=into[1] + (into[3] or "")))
            response, notes = await self._client.send(request, page.call)
            page.inner = unquote(into[2])
        try:
            await _require_ok(response)
            self._require_room(response.declared_size)
        except BaseException:
            await response.aclose()
            raise
        recodes = not page.call.optional("hasEncoding", bool)
        page.download, page.notes = Download(response, recodes, self._spend), [*notes]
        self._in_use[page] = None
        return page.download

    def _spend(self, size: int) -> None:
        self._require_room(size)
        self._spent += size

    def _require_room(self, size: int) -> None:
        if self._spent + size > MAX_SPOOLED_GB << 30:
            reason = "Have the server filter or total the data first"
            message = f"EFBIG: one script can read {MAX_SPOOLED_GB} GB of responses. {reason}"
            raise CallError("EFBIG", message)


def _shown(page: _Page) -> str:
    """The name of the file itself, where the URL went on into it."""
    into = page.inner and _INTO_A_FILE.search(page.name, len(page.request.target.origin))
    return page.name.replace(f"{into[1]}/{into[2]}", into[1]) if into else page.name


async def _require_ok(response: Response) -> None:
    if response.is_ok:
        return
    start = b""
    async with aclosing(response):
        async for piece in response.body:
            if len(start := start + piece) > _EXCERPT:
                break
    text = start[:_EXCERPT].decode(errors="replace").strip()
    if len(start) > _EXCERPT:  # between words, so that half of a credential cannot pass the mask
        text = re.sub(r'[^\s"]*$', "…", text, count=1)
    summary = f"HTTP {response.status} {response.reason} from {response.url}"
    raise CallError("EHTTP", f"{summary}: {text}" if text else summary, status=response.status)
