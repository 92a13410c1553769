from collections.abc import Sequence
from pathlib import Path

import httpx2
import webencodings

from llmbox.capabilities.http.client import Client
from llmbox.capabilities.http.hosts import PUBLIC, HostRule
from llmbox.capabilities.http.messages import Request, Response
from llmbox.capabilities.http.reach import Reach, Target
from llmbox.capabilities.http.receipt import REQUESTS, Requested
from llmbox.capabilities.http.secrets import SecretKeeper
from llmbox.capabilities.protocol import Needs, Scope
from llmbox.config.variables import Secret, Secrets
from llmbox.effects.gate import not_done
from llmbox.notes import Note
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sources.mounts.mounts import Mounts
from llmbox.sources.text import Decoder

_SHOWN = 1 << 16  # of a body, for approval
_CAUTION = "with --http, scripts can send mounted files anywhere; --allow-host would narrow it."
_DRY_RUN = Response("", 200, "Dry run", httpx2.Headers(), None, b'{"dryRun": true}')


class Http:
    """`hosts` is None for any host."""

    folder = Path(__file__).parent

    def __init__(
        self, hosts: Sequence[HostRule] | None, secrets: Sequence[Secret], scope: Scope
    ) -> None:
        keeper = SecretKeeper(secrets)
        self._rules = None if hosts is None else [*hosts, *keeper.hosts]
        self._client = Client(Reach(self._rules), keeper, self._sent)
        self._used: set[str] = set()
        self._gate = scope.gate
        self._secrets = Secrets(secrets)
        if secrets:
            scope.own.hold(self._secrets)
        if hosts is None and scope.own.get(Mounts) is not None:
            scope.cautions.append(_CAUTION)
        self.methods: dict[str, Method] = {"http.text": self._text, "http.bytes": self._bytes}

    @property
    def description(self) -> str:
        hosts = ", ".join(dict.fromkeys(map(str, self._rules)) if self._rules else ["any host"])
        text = (self.folder / "api.d.ts").read_text("utf-8")
        return text.replace("$hosts", hosts.replace(PUBLIC, "any public host"))

    def forget_use(self) -> None:
        self._used, self._secrets.used = set(), set()

    def needs(self) -> Needs:
        secrets = tuple(each for each in self._secrets.all if each.variable in self._secrets.used)
        return Needs({"allow_hosts": sorted(self._used), "secrets": secrets})

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _bytes(self, call: Call) -> Result:
        response, notes = await self._request(call)
        return Result(_describe(response), response.body, notes)

    async def _text(self, call: Call) -> Result:
        response, notes = await self._request(call)
        decoder = Decoder(_charset(response))
        text = decoder.decode(response.body, final=True)
        warning = f"{response.url} is not all text. For its bytes, use fetch and arrayBuffer()."
        return Result(_describe(response), text, [Note(warning)] if decoder.lossy else notes)

    async def _request(self, call: Call) -> tuple[Response, Sequence[Note]]:
        """The response, and any notes."""
        given = call.argument("headers", dict)
        headers = {name.lower(): str(value).strip(" \t") for name, value in given.items()}
        target = Target.parse(call.argument("url", str))
        request = Request(call.argument("method", str).upper(), target, headers, call.body)
        addresses = await self._client.check(request)

        async def admit(request: Request) -> bool:
            def body() -> str:
                return request.body[:_SHOWN].decode(errors="replace") + "…" * (
                    len(request.body) > _SHOWN
                )

            return request.only_reads or await self._gate.admits(
                call, request.method, request.target.url, body, request.target.origin
            )

        if not await admit(request):
            self._note_use(target)
            return _DRY_RUN, not_done(request.method, target.url).notes
        follow = call.optional("follow", bool) is not False
        deadline = call.clock.deadline
        return await self._client.fetch(request, addresses, follow, deadline, call.room, admit), ()

    def _note_use(self, target: Target) -> None:
        """A host with no port grants them all, so a default one stays unless that was granted."""
        host, port = target.host, target.port
        rules = self._rules or []
        named = [each for each in rules if each.names(host, port)]
        covering = named or [each for each in rules if each.is_public_for(port)]
        any_port = self._rules is None or any(each.port is None for each in covering)
        self._used.add(target.authority if any_port else f"{host}:{port}")

    def _sent(self, request: Request, status: int | None) -> None:
        self._note_use(request.target)
        self._gate.ledger.add(REQUESTS, Requested(request.method, request.target.url, status))
        if not request.only_reads:
            self._gate.happened(request.method, request.target.url)


def _charset(response: Response) -> str | None:
    encoding = webencodings.lookup(response.charset or "")
    return encoding.name if encoding else None


def _describe(response: Response) -> dict[str, object]:
    return {
        "url": response.url,
        "status": response.status,
        "statusText": response.reason,
        "headers": response.headers.multi_items(),
        "charset": _charset(response),
        "redirected": response.redirected,
    }
