"""Turns a URL into the addresses that a request for it may go to, or refuses it."""

import re
import socket
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from typing import NamedTuple

import ada_url

from llmbox.capabilities.http.addresses import (
    METADATA_NAMES,
    Address,
    is_forbidden,
    is_public,
    parse_address,
)
from llmbox.capabilities.http.hosts import HostRule, Mode, deciding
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


class Route(NamedTuple):
    """Where a request may go. Through a proxy a name is not resolved here, and has no addresses."""

    addresses: list[Address]
    rules: list[HostRule]  # all those for its host


async def resolve(host: str) -> list[Address]:
    try:
        found = await in_thread(lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError) as error:
        raise CallError("ENOTFOUND", f"ENOTFOUND: cannot find the host {host}: {error}") from error
    return list(dict.fromkeys(ip_address(each[4][0]) for each in found))


class Reach:
    """With `is_open`, whatever no rule covers is allowed too, as by a rule with no mode."""

    def __init__(
        self, rules: Sequence[HostRule], is_open: bool = False, resolver: Resolver = resolve
    ) -> None:
        self.rules, self.is_open = rules, is_open
        self._resolver = resolver

    def names(self, target: Target) -> bool:
        return any(rule.names(target.host, target.port) for rule in self.rules)

    def rules_for(self, target: Target, is_public: bool) -> list[HostRule]:
        host, port = target.host, target.port
        return [
            x for x in self.rules if x.names(host, port) or (is_public and x.is_public_for(port))
        ]

    def require_reachable(self, target: Target) -> None:
        literal = parse_address(target.host)
        if target.host.rstrip(".") in METADATA_NAMES or (literal and is_forbidden(literal)):
            raise HostRefusal(target.authority, _NEVER)

    async def route(self, target: Target, method: str, proxied: bool, from_public: bool) -> Route:
        where, literal = target.authority, parse_address(target.host)
        self.require_reachable(target)
        if not (self.is_open or self.rules_for(target, is_public=True)):
            raise _unlisted(target, method)  # even a look-up carries the name to its owner
        addresses = [literal] if literal else [] if proxied else await self._resolver(target.host)
        if any(map(is_forbidden, addresses)):
            raise HostRefusal(where, _NEVER)
        public = all(map(is_public, addresses)) if addresses else not _LOCAL.search(target.host)
        if not public and from_public:
            raise HostRefusal(where, "a public server may not redirect to a private address")
        rules = self.rules_for(target, public)
        self._require_allowed(target, method, rules)
        return Route(addresses, rules)

    def _require_allowed(self, target: Target, method: str, rules: list[HostRule]) -> None:
        needed, rule = Mode.for_method(method), deciding(rules, target.path)
        where, path = target.authority, cut(target.path.partition("?")[0].rstrip("/"), 200)
        for_the_path = f"--allow-host {where}{path}{needed.suffix}"
        if rule and needed > rule.mode:
            ties = [x for x in rules if x.path == rule.path and x.mode < needed]
            wider = " with ".join(f"{x.flag}{x.place}{needed.suffix}" for x in ties)
            flags = f"{for_the_path} or {wider}" if len(path) > len(rule.path) else wider
            reason = f"{rule.flag}{rule} does not allow {method}; {flags} would allow it"
        elif rule or (self.is_open and needed <= Mode.POST):
            return
        elif self.is_open:
            reason = f"--http does not allow {method}; --allow-host {where}:rw would allow it"
        elif rules:
            paths = ", ".join(dict.fromkeys(each.path for each in rules))
            reason = f"on that host only {paths} is allowed; {for_the_path} would allow it"
        else:
            raise _unlisted(target, method)
        raise HostRefusal(where, reason)


def _unlisted(target: Target, method: str) -> HostRefusal:
    flag = f"--allow-host {target.authority}{Mode.for_method(method).suffix}"
    return HostRefusal(target.authority, f"it is not an allowed host; {flag} would allow it")
