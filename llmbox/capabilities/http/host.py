import asyncio
import io
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from llmbox.capabilities.http.client import Client
from llmbox.capabilities.http.consent import Consent
from llmbox.capabilities.http.hosts import PUBLIC, HostRule, Mode, not_narrowed
from llmbox.capabilities.http.messages import Response, request_of
from llmbox.capabilities.http.narrowing import Footprint
from llmbox.capabilities.http.paging import Unread
from llmbox.capabilities.http.reach import Reach
from llmbox.capabilities.http.secrets import SecretKeeper
from llmbox.capabilities.http.source import Responses
from llmbox.capabilities.protocol import Needs, Scope
from llmbox.capabilities.readers import readers_for
from llmbox.config.variables import Secret, Secrets
from llmbox.errors import CallError
from llmbox.notes import Note
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sources.mounts.mounts import Mounts
from llmbox.sources.text import Decoder

AT_ONCE = 16
MAX_WHOLE_MB = 64
_CAUTION = "with --http, scripts can send mounted files anywhere; --allow-host would narrow it."
_REQUESTING = r"\bhttp\.\w+\(|\bfetch\("
_SENDING = r"""(?i)\bhttp\.post\(|\bmethod["']?: *["'`](?:POST|PUT|PATCH|DELETE)"""
_READERS = ("lines", "rows", "data", "logHeads", "logLines", "sql")


class Http:
    folder = Path(__file__).parent

    def __init__(
        self, hosts: Sequence[HostRule], is_open: bool, secrets: Sequence[Secret], scope: Scope
    ) -> None:
        self._keeper, self._consent = SecretKeeper(secrets), Consent(scope)
        self._reach = Reach([*hosts, *not_narrowed(self._keeper.hosts, hosts)], is_open)
        self._client = Client(self._reach, self._keeper, scope.gate, self._consent)
        self._whole_grant = Needs({"http": is_open, "allow_hosts": hosts, "secrets": secrets})
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._secrets = Secrets(secrets)
        if secrets:
            scope.own.hold(self._secrets)
        if is_open and scope.own.get(Mounts) is not None:
            scope.cautions.append(_CAUTION)
        self._unread = Unread(scope.reader, scope.gate.ledger.noted)
        self._responses = Responses(self._client, self._unread)
        scope.afterwords.append(self._after_script)
        readers = readers_for("http", self._responses, scope).methods
        for name in (f"http.{each}" for each in _READERS if secrets):
            readers[name] = partial(self._scrubbed, readers[name])
        self.methods: dict[str, Method] = readers | {
            "http.open": self._responses.open,
            "http.text": self._text,
            "http.bytes": self._bytes,
        }

    @property
    def description(self) -> str:
        return self._described("api.d.ts")

    @property
    def brief(self) -> str:
        return self._described("brief.d.ts")

    def forget_use(self) -> None:
        self._client.footprint, self._secrets.used = Footprint(), set()

    def needs(self) -> Needs:
        footprint, secrets = self._client.footprint, self._secrets
        used = tuple(footprint.narrowed(x) for x in secrets.all if x.variable in secrets.used)
        grant = {"allow_hosts": [*footprint.hosts()], "secrets": used}
        untried = None if footprint.has_sent else _SENDING if grant["allow_hosts"] else _REQUESTING
        return Needs(grant, if_it_has=(untried, self._whole_grant) if untried else None)

    async def aclose(self) -> None:
        self._consent.learn()  # for the session's later questions
        await self._responses.forget()
        await self._client.aclose()

    def _described(self, file: str) -> str:
        modes: dict[str, Mode] = {}
        for rule in self._reach.rules:
            place = rule.place.replace(PUBLIC, "any public host")
            modes[place] = min(rule.mode, modes.get(place, rule.mode))
        modes |= (
            {"any other host" if modes else "any host": Mode.POST} if self._reach.is_open else {}
        )
        hosts = ", ".join(f"{place} ({mode.methods})" for place, mode in modes.items())
        return (self.folder / file).read_text("utf-8").replace("$hosts", hosts)

    async def _after_script(self) -> str:
        await self._responses.forget()
        return await self._unread.after_script()

    async def _scrubbed(self, method: Method, call: Call) -> AsyncGenerator[Result, None]:
        """A secret in a compressed file can be seen only once the reader has unpacked it."""
        results = method(call)
        assert isinstance(results, AsyncGenerator)
        async with aclosing(results):
            async for result in results:
                if self._responses.has_packed and not isinstance(result.body, str):
                    result = replace(result, body=self._keeper.scrub(bytes(result.body)))
                yield result

    async def _bytes(self, call: Call) -> Result:
        response, body, notes = await self._whole(call)
        return Result(_describe(response), body, notes)

    async def _text(self, call: Call) -> Result:
        response, body, notes = await self._whole(call)
        decoder = Decoder(response.charset)
        text = decoder.decode(body, final=True)
        warning = f"{response.url} is not all text. For its bytes, use fetch and arrayBuffer()."
        return Result(_describe(response), text, [Note(warning)] if decoder.lossy else notes)

    async def _whole(self, call: Call) -> tuple[Response, bytes, Sequence[Note]]:
        request, body = request_of(call, call.argument("url", str), call.body), io.BytesIO()
        async with self._turns:
            follow = call.optional("follow", bool) is not False
            response, notes = await self._client.send(request, call, follow)
            async with aclosing(response):
                _require_fits(response.declared_size, response.url)
                async for piece in response.body:
                    _require_fits(body.tell() + len(piece), response.url)
                    await call.room.take(len(piece))
                    body.write(piece)
        whole = body.getvalue()
        with suppress(CallError):  # a link that cannot be followed is no fault of this response
            await self._unread.note_whole(response, whole)
        return response, whole, notes


def _require_fits(size: int, url: str) -> None:
    if size > MAX_WHOLE_MB << 20:
        message = (
            f"EFBIG: the response from {url} is over {MAX_WHOLE_MB} MB, the most that comes whole."
            " http.lines, http.rows, http.logs and http.sql stream one of any size."
        )
        raise CallError("EFBIG", message)


def _describe(response: Response) -> dict[str, object]:
    return {
        "url": response.url,
        "status": response.status,
        "statusText": response.reason,
        "headers": response.headers.multi_items(),
        "charset": response.charset,
        "redirected": response.redirected,
    }
