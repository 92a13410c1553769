"""One request from a script, through its redirects to the whole response."""

import re
from base64 import b64encode
from contextlib import aclosing
from dataclasses import dataclass, replace
from urllib.parse import unquote_to_bytes

import httpx2

from llmbox.capabilities.http.addresses import is_public
from llmbox.capabilities.http.connections import Connections, network_error, proxy_for
from llmbox.capabilities.http.scope import Scope, Target
from llmbox.sandbox.capability import CallError
from llmbox.version import __version__

MAX_RESPONSE_MB = 64
MAX_REDIRECTS = 10

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_FIELD_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")
_OURS_TO_SET = ("host", "content-length", "transfer-encoding", "connection", "upgrade")
_DEFAULT_HEADERS = {
    "user-agent": f"llmbox/{__version__}",
    "accept": "*/*",
    "accept-encoding": "gzip, deflate",
}


@dataclass(frozen=True)
class Request:
    method: str
    target: Target
    headers: dict[str, str]  # names in lower case
    body: bytes = b""

    def __post_init__(self) -> None:
        for name, value in self.headers.items():
            if not _TOKEN.fullmatch(name):
                raise CallError("ERR_INVALID_HTTP_TOKEN", f"{name!r} is not a valid header name")
            if not _FIELD_VALUE.fullmatch(value):
                message = f"The {name} header has a line break or another character not allowed"
                raise CallError("ERR_INVALID_CHAR", message)


@dataclass(frozen=True)
class Response:
    url: str
    status: int
    reason: str
    headers: httpx2.Headers
    charset: str | None
    body: bytes


class Client:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._connections = Connections()

    async def fetch(self, request: Request) -> Response:
        from_public = False
        for _ in range(MAX_REDIRECTS + 1):
            proxied = proxy_for(request.target) is not None
            addresses = await self._scope.addresses(request.target, proxied, from_public)
            from_public = all(map(is_public, addresses))
            try:
                reply = await self._connections.send(
                    request.method, request.target, addresses, _headers(request), request.body
                )
                async with aclosing(reply):
                    if not reply.has_redirect_location:
                        return await _read(reply, request)
            except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
                raise network_error(error, request.target) from error
            request = _redirected(request, reply)
        message = f"More than {MAX_REDIRECTS} redirects, the last to {request.target.url}"
        raise CallError("ERR_TOO_MANY_REDIRECTS", message)

    async def aclose(self) -> None:
        await self._connections.aclose()


def _headers(request: Request) -> httpx2.Headers:
    headers = dict(_DEFAULT_HEADERS)
    target = request.target
    if target.user or target.password:
        credentials = unquote_to_bytes(f"{target.user}:{target.password}")
        headers["authorization"] = f"Basic {b64encode(credentials).decode()}"
    headers |= {name: text for name, text in request.headers.items() if name not in _OURS_TO_SET}
    return httpx2.Headers(headers, encoding="latin-1")


def _redirected(request: Request, reply: httpx2.Response) -> Request:
    target = Target.parse(reply.headers["location"], request.target)
    method, status = request.method, reply.status_code
    headers = dict(request.headers)
    if target.origin != request.target.origin:  # any of the others may be a credential
        headers = {name: text for name, text in headers.items() if name == "content-type"}
    if (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST"):
        headers.pop("content-type", None)
        return Request("GET", target, headers)
    return replace(request, target=target, headers=headers)


async def _read(reply: httpx2.Response, request: Request) -> Response:
    url = request.target.url
    declared = int(reply.headers.get("content-length", 0)) if request.method != "HEAD" else 0
    _require_fits(declared, url)
    body = bytearray()
    async for piece in reply.aiter_bytes():
        body += piece
        _require_fits(max(len(body), reply.num_bytes_downloaded), url)
    status, reason = reply.status_code, reply.reason_phrase
    return Response(url, status, reason, reply.headers, reply.charset_encoding, bytes(body))


def _require_fits(size: int, url: str) -> None:
    if size > MAX_RESPONSE_MB << 20:
        message = (
            f"EFBIG: the response from {url} is larger than the limit of {MAX_RESPONSE_MB} MB."
            " Ask for less at a time, by paging or with a Range header."
        )
        raise CallError("EFBIG", message)
