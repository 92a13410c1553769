"""HOST[:PORT][/PATH][:ro|:rw], as --allow-host and --secret take it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from ipaddress import IPv6Address
from typing import Self

import ada_url

from llmbox.capabilities.http.addresses import METADATA_NAMES, is_forbidden, parse_address
from llmbox.capabilities.http.paths import Segments, readings
from llmbox.errors import UsageError

PUBLIC = "@public"
_PATTERN = re.compile(
    r"(\*\.)?(@public|\[[\da-fA-F:.]+\]|[^\s/:@*\[\]?#\\,]+)(?::(\d{1,5}))?(/[^\s?#*\\]*)?"
)


class Mode(IntEnum):
    READ = 0
    POST = 1
    WRITE = 2

    @classmethod
    def for_method(cls, method: str) -> "Mode":
        return (
            cls.READ if method in ("GET", "HEAD") else cls.POST if method == "POST" else cls.WRITE
        )

    @property
    def suffix(self) -> str:
        return (":ro", "", ":rw")[self]

    @property
    def methods(self) -> str:
        return ("GET", "GET and POST", "any method")[self]


@dataclass(frozen=True)
class HostRule:
    host: str
    port: int | None
    subdomains: bool
    path: str  # with no slash at its end
    mode: Mode
    text: str  # as it was given
    flag: str = field(default="--allow-host ", compare=False)  # what came before that text

    def __str__(self) -> str:
        return self.text

    @property
    def place(self) -> str:
        """As it was given, without its mode."""
        return self.text.removesuffix(self.mode.suffix)

    @classmethod
    def parse(cls, text: str, variable: str | None = None) -> Self:
        """With a variable, it is that of a secret."""
        flag = "--secret" if variable else "--allow-host"
        mode = next((x for x in Mode if x.suffix and text.endswith(x.suffix)), Mode.POST)
        place = text.removesuffix(mode.suffix)
        bare_ipv6 = isinstance(parse_address(place), IPv6Address)
        found = _PATTERN.fullmatch(f"[{place.strip('[]')}]" if bare_ipv6 else place)
        try:
            if not found or not 0 < int(found[3] or 1) < 65536:
                raise ValueError
            host = PUBLIC if found[2] == PUBLIC else ada_url.URL(f"http://{found[2]}").hostname
            address = parse_address(host)
            if found[1] and (address or host == PUBLIC):
                raise ValueError
        except ValueError:
            examples = "api.example.com, localhost:8080/status or '*.example.com'"
            raise UsageError(
                f"{flag} takes a host such as {examples}, perhaps with :ro or :rw after it,"
                f" not {text!r}."
            ) from None
        if host == PUBLIC and variable:
            raise UsageError("--secret needs a host of its own, not @public.")
        if (address and is_forbidden(address)) or canonical(host) in METADATA_NAMES:
            raise UsageError(f"{flag} cannot allow {text}: it is link-local or a metadata service.")
        port = int(found[3]) if found[3] else None
        path = ada_url.URL(f"http://host{found[4] or ''}").pathname.rstrip("/")
        before = f"--secret {variable}@" if variable else "--allow-host "
        return cls(canonical(host), port, bool(found[1]), path, mode, text, before)

    def covers(self, path: str) -> bool:
        """However a server may read that path."""
        return all(map(_starts_with, readings(path), readings(self.path)))

    def names(self, host: str, port: int) -> bool:
        """`*.example.com` covers every depth below example.com, but not example.com itself."""
        name = canonical(host)
        named = name.endswith(f".{self.host}") if self.subdomains else name == self.host
        return named and self.port in (None, port)

    def is_public_for(self, port: int) -> bool:
        return self.host == PUBLIC and self.port in (None, port)


def deciding(rules: Sequence[HostRule], path: str) -> HostRule | None:
    """Of one host's rules: that with the longest path, and of those the narrowest.

    Where servers could read the path in several ways, it is the narrowest for any of them.
    """
    deciders = []
    for way, asked in enumerate(readings(path)):
        covering = [each for each in rules if _starts_with(asked, readings(each.path)[way])]
        if not covering:
            return None
        deciders.append(min(covering, key=lambda x: (-len(readings(x.path)[way]), x.mode)))
    return min(deciders, key=lambda each: each.mode)


def not_narrowed(of_secrets: Sequence[HostRule], allowed: Sequence[HostRule]) -> list[HostRule]:
    """A secret that names just a host does not widen what --allow-host says of that host."""
    narrow = [each for each in allowed if each.path or each.mode == Mode.READ]

    def is_narrowed(rule: HostRule) -> bool:
        is_bare = not (rule.path or rule.subdomains) and rule.mode == Mode.POST
        return is_bare and any(x.names(rule.host, rule.port or x.port or 0) for x in narrow)

    return [each for each in of_secrets if not is_narrowed(each)]


def _starts_with(path: Segments, start: Segments) -> bool:
    return path[: len(start)] == start


def canonical(host: str) -> str:
    address = parse_address(host)
    mapped = address.ipv4_mapped if isinstance(address, IPv6Address) else None
    return str(mapped or address or host.removesuffix("."))
