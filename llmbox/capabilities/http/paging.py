"""Warns, when a script ends, of listings that it did not read to their last page.

It waits until then because the script may fetch the other pages by itself.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from urllib.parse import parse_qsl, unquote

from llmbox.capabilities.http.downloads import WHAT, Download
from llmbox.capabilities.http.messages import Request, Response
from llmbox.errors import CallError
from llmbox.formats.jobs import LookForMore
from llmbox.formats.parts import PageFacts
from llmbox.notes import Note
from llmbox.reader.client import Opened, Reader, Supply
from llmbox.sources.spool import Spool
from llmbox.system.wording import cut

_MAX_EXAMINED = 64 << 20  # a larger response is no page
_MAX_WARNINGS, _RECENT, _MAX_CURSOR = 5, 20, 1 << 16
_PAGING_FIELD = re.compile(
    r"(?i)page|cursor|offset|token|after|before|start|skip|from|since|next|marker|limit|^p$|scroll"
)
_FIELD = re.compile(
    r"""\b(\w{1,40})\\?"? ?[:=] ?(?:\\?"[^"]*"|\[[^\]]*\]|\{[^{}]*\}\}*|[^\s,&)}]*)"""
)
_PAGING_KEY = re.compile(rb'(?i)(?:next|total|count|cursor|more|page|after|offset|continu)\w*"')


@dataclass
class _Listing:
    url: str  # of its first page
    records: int = 0  # in all its pages so far
    total: int | None = None
    sign: str = ""  # by which its latest page says that more follows
    cursor: str = ""


class Unread:
    def __init__(self, reader: Reader, on_note: Callable[[Note], None]) -> None:
        self._reader, self._on_note = reader, on_note
        self._listings: dict[tuple[object, ...], _Listing] = {}
        self._pages: set[tuple[str, bytes]] = set()
        self._warnings: dict[str, None] = {}

    async def note(self, download: Download, first: Request, is_followed: bool) -> None:
        """Of a page that was read to its end. `first` is the request that led to it by links."""
        response, facts = download.response, PageFacts()
        if download.size <= _MAX_EXAMINED:
            opened, _held = await download.opened(response.url)
            facts = await self._facts(response, opened)
        self._add(response, facts, first, is_followed)

    async def note_whole(self, response: Response, body: bytes) -> None:
        """Of one that a script got as it is. Most are not worth asking the reader about."""
        if not (response.is_ok and "json" in response.media_type):
            return
        if self._listings or response.next_page or response.total or _PAGING_KEY.search(body):
            (spool := Spool(WHAT)).add(body)
            facts = await self._facts(response, Opened(response.url, spool.descriptor))
            facts = facts._replace(total=None) if facts.may_be_amount else facts
            self._add(response, facts, response.request, is_followed=False)

    def _add(self, response: Response, facts: PageFacts, first: Request, is_followed: bool) -> None:
        listing, link = self._listing_of(first), response.next_page
        if (page := (response.url, response.request.body)) not in self._pages:
            self._pages.add(page)
            listing.records += facts.records
        listing.total = facts.total or (response.total if facts.records else None)
        listing.sign, listing.cursor = facts.sign, facts.cursor
        if link and is_followed:  # the last page speaks for them all
            listing.total, listing.sign = None, ""
        elif link:
            listing.sign, listing.cursor = 'a Link header with rel="next"', link.url

    async def _facts(self, response: Response, opened: Opened) -> PageFacts:
        question = LookForMore(has_total=response.total is not None)
        with suppress(CallError):
            return (await self._reader.ask(question, Supply.of(opened)))[0]
        return PageFacts()

    def _listing_of(self, request: Request) -> _Listing:
        """That whose cursor it has, or that which differs only in fields that choose a page."""
        sent = unquote(
            f"{request.target.url} {request.body[:_MAX_CURSOR].decode(errors='replace')}"
        )
        for each in islice(reversed(self._listings.values()), _RECENT):
            if len(each.cursor) > 1 and unquote(each.cursor) in sent:
                return each
        path, _, query = request.target.path.partition("?")
        fields = sorted(each for each in parse_qsl(query) if not _PAGING_FIELD.search(each[0]))
        key = request.target.origin, re.sub(r"/page/\d+", "", path), *fields, _asked(request)
        return self._listings.setdefault(key, _Listing(request.target.url))

    def warn(self, response: Response, text: str) -> None:
        self._warnings[f"{cut(response.url, 300)} {text}"] = None

    async def after_script(self) -> str:
        for each in self._listings.values():
            if each.total is not None and each.records < each.total:
                reason = f"{each.records:,} of {each.total:,} records were read"
                reason += f", and it has {each.sign}" * bool(each.sign)
            elif each.sign and each.total is None:
                reason = f"it has {each.sign}"
            else:
                continue
            text = f"has more pages than were read: {reason}. Request the others for a full answer."
            self._warnings[f"{cut(each.url, 300)} {text}"] = None
        notes = [*map(Note, self._warnings)][:_MAX_WARNINGS]
        self._listings, self._pages, self._warnings = {}, set(), {}
        for note in notes:
            self._on_note(note)
        return "".join(each.line for each in notes)


def _asked(request: Request) -> str:
    """Its body, without what may choose a page."""
    body = request.body[:_MAX_CURSOR].decode(errors="replace")
    kept = _FIELD.sub(lambda found: "" if _PAGING_FIELD.search(found[1]) else found[0], body)
    return re.sub(r"[\W\d_]+|variables", "", kept)
