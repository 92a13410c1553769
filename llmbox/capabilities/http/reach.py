"""Turns a URL into the addresses that a request for it may go to, or refuses it."""

import re
import socket
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from ipaddress import ip_address

import ada_url

from llmbox.capabilities.http.addresses import (
    METADATA_NAMES,
    Address,
    is_forbidden,
    is_public,
    parse_address,
)
from llmbox.capabilities.http.hosts import HostRule
from llmbox.errors import CallError
from llmbox.sandbox.capability import Refusal
from llmbox.system.threads import in_thread
from llmbox.system.wording import cut

Resolver = Callable[[str], Awaitable[list[Address]]]
_DEFAULT_PORTS = {"http": 80, "https": 443}
_NEVER = "no flag allows link-local or cloud metadata addresses"
_LOCAL = re.compile(r"(^[^.]*|\.(localhost|local|internal|lan|home\.arpa))\.?$")


class HostRefusal(Refusal):
    def __init__(self, target: str, reason: str) -> None:
        super().__init__(target, reason, f"the request to {target}")


@dataclass(frozen=True)
class Target:
    """A URL, parsed once by the web's rules. The request is built from these same parts."""

    scheme: str
    host: str
    port: int
    path: str  # with the query
    user: str
    password: str

    @classmethod
    def parse(cls, url: str, base: "Target | None" = None) -> "Target":
        try:
            parsed = ada_url.URL(ada_url.join_url(base.url, url) if base else url)
        except ValueError:
            message = f"Invalid URL {cut(url, 200)!r}: a full one starts with https:// or http://"
            raise CallError("ERR_INVALID_URL", message) from None
        scheme = parsed.protocol.rstrip(":")
        if scheme not in _DEFAULT_PORTS:
            raise HostRefusal(cut(url, 200), "only http and https URLs can be requested")
        port = int(parsed.port or _DEFAULT_PORTS[scheme])
        path = parsed.pathname + parsed.search
        return cls(scheme, parsed.hostname, port, path, parsed.username, parsed.password)

    @property
    def authority(self) -> str:
        return self.host if self.port == _DEFAULT_PORTS[self.scheme] else f"{self.host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def url(self) -> str:
        return self.origin + self.path


async def resolve(host: str) -> list[Address]:
    try:
        found = await in_thread(lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError) as error:
        raise CallError("ENOTFOUND", f"ENOTFOUND: cannot find the host {host}: {error}") from error
    return list(dict.fromkeys(ip_address(each[4][0]) for each in found))


class Reach:
    """`rules` is None for any host."""

    def __init__(self, rules: Sequence[HostRule] | None, resolver: Resolver = resolve) -> None:
        self._rules = rules
        self._resolver = resolver

    async def addresses(self, target: Target, proxied: bool, from_public: bool) -> list[Address]:
        """Through a proxy a name is not resolved here, and the list is empty."""
        where, port = target.authority, target.port
        unlisted = HostRefusal(
            where, f"it is not an allowed host; --allow-host {where} would allow it"
        )
        named = self._rules is None or any(rule.names(target.host, port) for rule in self._rules)
        literal = parse_address(target.host)
        if target.host.rstrip(".") in METADATA_NAMES or (literal and is_forbidden(literal)):
            raise HostRefusal(where, _NEVER)
        if not named and not any(rule.is_public_for(port) for rule in self._rules or ()):
            raise unlisted  # before resolving: even a look-up carries the name to its owner
        addresses = [literal] if literal else [] if proxied else await self._resolver(target.host)
        if any(map(is_forbidden, addresses)):
            raise HostRefusal(where, _NEVER)
        public = all(map(is_public, addresses)) if addresses else not _LOCAL.search(target.host)
        if not public and from_public:
            raise HostRefusal(where, "a public server may not redirect to a private address")
        if not public and not named:
            raise unlisted
        return addresses
