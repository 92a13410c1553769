"""One request from a script, through its checks, redirects and retries to a response."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, contextmanager, suppress
from dataclasses import replace
from itertools import count

import httpx2

from llmbox.capabilities.http.addresses import is_public
from llmbox.capabilities.http.connections import Connections, Dropped, network_error, proxy_for
from llmbox.capabilities.http.consent import Consent
from llmbox.capabilities.http.messages import Request, Response
from llmbox.capabilities.http.narrowing import Footprint
from llmbox.capabilities.http.reach import Reach, Route, Target
from llmbox.capabilities.http.receipt import REQUESTS, Requested
from llmbox.capabilities.http.secrets import SecretKeeper
from llmbox.effects.gate import Gate, not_done
from llmbox.errors import CallError
from llmbox.notes import Note
from llmbox.redaction.masking import STEP
from llmbox.sandbox.capability import Call
from llmbox.system.retry_after import retry_after

MAX_REDIRECTS = 10
MAX_RETRIES = 10
RETRIED = (429, 502, 503, 504)
UNTOLD_WAITS = (0.5, 1.0)  # for a server that does not say how long
_SHOWN = 1 << 16  # of a body, for approval
_DRAINED, _DRAIN_SECONDS = 1 << 16, 0.1  # of a body that nobody wants, to keep its connection


class Client:
    def __init__(self, reach: Reach, keeper: SecretKeeper, gate: Gate, consent: Consent) -> None:
        self._reach, self._keeper, self._gate, self._consent = reach, keeper, gate, consent
        self._connections = Connections()
        self.footprint = Footprint()

    async def send(
        self, request: Request, call: Call, follow: bool = True
    ) -> tuple[Response, Sequence[Note]]:
        """The response, and any notes."""
        route = await self._route(request, call)
        if not await self._admits(request, call):
            self.footprint.add(request.target, request.acts_as, route.rules)
            return _pretended(request), not_done(request.method, request.target.url).notes
        for hop in range(MAX_REDIRECTS + 1):
            response = await self._persist(request, route, call)
            if not (follow and response.location):
                return replace(response, redirected=hop > 0), ()
            await _discard(response)
            origin = request.target.origin
            request = request.redirected(response.status, response.location)
            is_away = request.target.origin != origin
            route = await self._route(request, call, is_away, all(map(is_public, route.addresses)))
            if is_away:
                await self._admits(request, call)
        message = f"More than {MAX_REDIRECTS} redirects, the last to {request.target.url}"
        raise CallError("ERR_TOO_MANY_REDIRECTS", message)

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _route(
        self, request: Request, call: Call, is_away: bool = False, from_public: bool = False
    ) -> Route:
        """Raises if the request may go nowhere."""
        target = request.target
        self._keeper.check(request, is_away)
        if self._reach.is_open and not self._reach.names(target):
            self._reach.require_reachable(target)
            await self._consent.require(target, call.clock)  # a look-up could carry data too
        proxied = proxy_for(target) is not None
        return await self._reach.route(target, request.acts_as, proxied, from_public)

    async def _admits(self, request: Request, call: Call) -> bool:
        def body() -> str:
            is_cut = len(request.body) > _SHOWN
            return request.body[:_SHOWN].decode(errors="replace") + "…" * is_cut

        target = request.target
        return request.only_reads or await self._gate.admits(
            call, request.acts_as, target.url, body, target.origin
        )

    async def _persist(self, request: Request, route: Route, call: Call) -> Response:
        """If the wait would outlast the script, the script gets the refusal instead."""
        for attempt in count():
            wait = UNTOLD_WAITS[attempt] if attempt < len(UNTOLD_WAITS) else None
            try:
                response = await self._send_once(request, route)
            except Dropped:
                if not request.only_reads or wait is None:
                    raise
                await asyncio.sleep(wait * attempt)  # the first is most likely a stale connection
                continue
            wait = wait if (told := retry_after(response.headers)) is None else told
            wanted = request.only_reads and response.status in RETRIED and attempt < MAX_RETRIES
            if not wanted or wait is None or wait + 0.5 > call.clock.left:
                break
            await _discard(response)
            await asyncio.sleep(wait)
        return response

    async def _send_once(self, request: Request, route: Route) -> Response:
        filled, status = self._keeper.fill(request, route.addresses), None
        try:
            with self._in_a_scripts_terms(request.target):
                reply = await self._connections.send(filled, route.addresses)
            status = reply.status_code
        finally:
            self.footprint.add(request.target, request.acts_as, route.rules)
            self._gate.ledger.add(REQUESTS, Requested(request.method, request.target.url, status))
            if not request.only_reads:
                self._gate.happened(request.acts_as, request.target.url)
        scrub = self._keeper.scrub
        headers = httpx2.Headers([(scrub(name), scrub(text)) for name, text in reply.headers.raw])
        reason, body = self._keeper.scrub_text(reply.reason_phrase), self._body(reply, request)

        async def aclose() -> None:
            await body.aclose()
            await reply.aclose()

        return Response(request, status, reason, headers, body, aclose)

    async def _body(self, reply: httpx2.Response, request: Request) -> AsyncGenerator[bytes, None]:
        scrub = self._keeper.scrubber()
        with self._in_a_scripts_terms(request.target):
            async with aclosing(reply.aiter_bytes()) as pieces:
                async for piece in pieces:
                    for at in range(0, len(piece), STEP):
                        yield scrub(piece[at : at + STEP], False)
                        await asyncio.sleep(0)
        yield scrub(b"", True)

    @contextmanager
    def _in_a_scripts_terms(self, target: Target) -> Iterator[None]:
        try:
            yield
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            described = network_error(error, target)  # it may quote what the server sent
            raise type(described)(described.code, self._keeper.scrub_text(str(described))) from None


async def _discard(response: Response) -> None:
    with suppress(TimeoutError, CallError):
        async with aclosing(response), asyncio.timeout(_DRAIN_SECONDS):
            size = 0
            async for piece in response.body:
                if (size := size + len(piece)) > _DRAINED:
                    break


def _pretended(request: Request) -> Response:
    async def pieces() -> AsyncGenerator[bytes, None]:
        yield b'{"dryRun": true}'

    body = pieces()
    return Response(request, 200, "Dry run", httpx2.Headers(), body, body.aclose)
