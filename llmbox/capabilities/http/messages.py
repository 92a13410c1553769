"""A request and a response, and what a redirect makes of them."""

import re
from base64 import b64encode
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import unquote_to_bytes

import httpx2
import webencodings

from llmbox.capabilities.http.hosts import Mode
from llmbox.capabilities.http.reach import Target
from llmbox.errors import CallError
from llmbox.sandbox.capability import Call
from llmbox.version import __version__

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_FIELD_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")
_OURS_TO_SET = ("host", "content-length", "transfer-encoding", "connection", "upgrade")
_FOR_ANY_ORIGIN = ("content-type", "range", "if-range")
_DEFAULTS = {"user-agent": f"llmbox/{__version__}", "accept": "*/*"}
_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_OVERRIDING_FIELD = re.compile(rb'(?:(?:^|&)_method=|name="_method"\s+)(\w+)')
_LINK = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^,"<])*+)')  # RFC 8288
_PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*("[^"]*"|[^;\s]*)')
_FORBIDDEN_METHODS = ("CONNECT", "TRACE", "TRACK")  # as on the web


@dataclass(frozen=True)
class Request:
    method: str
    target: Target
    headers: dict[str, str]  # names in lower case
    body: bytes = b""

    def __post_init__(self) -> None:
        if not _TOKEN.fullmatch(self.method) or self.method in _FORBIDDEN_METHODS:
            raise CallError("ERR_INVALID_HTTP_TOKEN", f"The method {self.method!r} cannot be used")
        for name, value in self.headers.items():
            if not _TOKEN.fullmatch(name):
                raise CallError("ERR_INVALID_HTTP_TOKEN", f"{name!r} is not a valid header name")
            if not _FIELD_VALUE.fullmatch(value):
                message = f"The {name} header has a line break or another character not allowed"
                raise CallError("ERR_INVALID_CHAR", message)

    @property
    def media_type(self) -> str:
        return _media_type(self.headers)

    @property
    def acts_as(self) -> str:
        """Its method, or a weightier one that it asks the server to take it for."""
        fields = self.target.path.partition("?")[2].encode()
        fields += b"&" + self.body if "form" in self.media_type else b""
        asked = [self.headers[each] for each in _OVERRIDES if each in self.headers]
        asked += map(bytes.decode, _OVERRIDING_FIELD.findall(unquote_to_bytes(fields)))
        return max([self.method, *map(str.upper, asked)], key=Mode.for_method)

    @property
    def only_reads(self) -> bool:
        return Mode.for_method(self.acts_as) == Mode.READ

    def all_headers(self) -> dict[str, str]:
        headers = dict(_DEFAULTS)
        if self.target.user or self.target.password:
            credentials = unquote_to_bytes(f"{self.target.user}:{self.target.password}")
            headers["authorization"] = f"Basic {b64encode(credentials).decode()}"
        headers |= {name: text for name, text in self.headers.items() if name not in _OURS_TO_SET}
        # What can be unpacked, and so scrubbed. A part of a compressed body cannot.
        return headers | {"accept-encoding": "identity" if "range" in headers else "gzip, deflate"}

    def following(self, target: Target) -> Self:
        """For the next page, on the same origin."""
        target = replace(target, user=self.target.user, password=self.target.password)
        headers = {name: text for name, text in self.headers.items() if name != "content-type"}
        return replace(self, method="GET", target=target, headers=headers, body=b"")

    def redirected(self, status: int, location: str) -> Self:
        target, headers = Target.parse(location, self.target), dict(self.headers)
        if target.origin != self.target.origin:  # any of the others may be a credential
            headers = {name: text for name, text in headers.items() if name in _FOR_ANY_ORIGIN}
        if (status == 303 and self.method != "HEAD") or (status < 303 and self.method == "POST"):
            headers.pop("content-type", None)
            return replace(self, method="GET", target=target, headers=headers, body=b"")
        return replace(self, target=target, headers=headers)


@dataclass(frozen=True)
class Response:
    """Its body has yet to come. It must be closed, whether or not that is read."""

    request: Request  # the last, if there were redirects
    status: int
    reason: str
    headers: httpx2.Headers
    body: AsyncGenerator[bytes, None]
    aclose: Callable[[], Awaitable[None]]
    redirected: bool = False

    @property
    def url(self) -> str:
        return self.request.target.url

    @property
    def is_ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def location(self) -> str | None:
        return self.headers.get("location") if self.status in (301, 302, 303, 307, 308) else None

    @property
    def declared_size(self) -> int:
        return 0 if self.request.method == "HEAD" else int(self.headers.get("content-length", 0))

    @property
    def media_type(self) -> str:
        return _media_type(self.headers)

    @property
    def charset(self) -> str | None:
        wanted = httpx2.Headers({"content-type": self.headers.get("content-type", "")}, "utf-8")
        named = httpx2.Response(self.status, headers=wanted).charset_encoding
        encoding = webencodings.lookup(named or "")
        return encoding.name if encoding else None

    @property
    def next_page(self) -> Target | None:
        """httpx2's own `links` misses a URL with a semicolon, and a parameter with =."""
        for url, rest in _LINK.findall(self.headers.get("link", "")):
            given = {name.lower(): x.strip('"').lower() for name, x in _PARAMETER.findall(rest)}
            is_empty = given.get("results") == "false"  # as Sentry marks the end
            if "next" in given.get("rel", "").split() and not is_empty:
                return Target.parse(url, self.request.target)
        return None

    @property
    def total(self) -> int | None:
        """Of the records in all pages, if a header gives it."""
        of_range = re.fullmatch(r"(?:items )?[\d*-]+/(\d+)", self.headers.get("content-range", ""))
        given = (self.headers.get(each, "") for each in ("x-total-count", "x-total", "x-wp-total"))
        text = of_range[1] if of_range else next(filter(None, given), "")
        return int(text) if re.fullmatch("[0-9]{1,15}", text) else None


def request_of(call: Call, url: str, body: bytes) -> Request:
    given = call.optional("headers", dict) or {}
    headers = {name.lower(): str(value).strip(" \t") for name, value in given.items()}
    return Request(
        (call.optional("method", str) or "GET").upper(), Target.parse(url), headers, body
    )


def _media_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()
