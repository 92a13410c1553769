"""Puts secrets into request headers on the way out, and takes them out of whatever comes back."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote, quote_plus

from llmbox.capabilities.http.addresses import Address, is_public
from llmbox.capabilities.http.hosts import HostRule
from llmbox.capabilities.http.scope import HostRefusal, Target
from llmbox.capabilities.secrets import Secret


class Vault:
    def __init__(self, secrets: Sequence[Secret]) -> None:
        self._secrets = [(each, HostRule.parse(each.host, "--secret")) for each in secrets]
        self._stand_ins: dict[bytes, bytes] = {}  # for each spelling of a secret
        for secret in secrets:
            for spell in (str, _in_json, _in_php_json, _in_url, quote, quote_plus, _in_base64):
                self._stand_ins[spell(secret.value).encode()] = spell(secret.placeholder).encode()
            for wide in ("utf-16-le", "utf-16-be"):
                self._stand_ins[secret.value.encode(wide)] = secret.placeholder.encode(wide)

    def check(self, target: Target, headers: dict[str, str], body: bytes) -> None:
        """Refuse a placeholder that would not be filled in. Nothing has been resolved or sent."""
        in_headers = " ".join(f"{text} {_basic_credentials(text)}" for text in headers.values())
        for secret, _ in self._secrets:
            name, mark = secret.variable, secret.placeholder
            elsewhere = (
                mark.lower() in f"{target.url} {list(headers)}".lower() or mark.encode() in body
            )
            if (elsewhere or mark in in_headers) and not self._rules(name, target):
                hosts = ", ".join(each.host for each, _ in self._secrets if each.variable == name)
                flag = f"--secret {name}@{target.authority}"
                reason = f"{name} is a secret for {hosts} only; {flag} would allow it"
                raise HostRefusal(target.authority, reason)
            if elsewhere:
                reason = f"the secret {name} works only in a header, not in a URL or a body"
                raise HostRefusal(target.authority, reason)

    def fill(
        self, target: Target, addresses: list[Address], headers: dict[str, str]
    ) -> dict[str, str]:
        filled = {}
        for name, text in headers.items():
            credentials = _basic_credentials(text)
            real = self._fill(credentials, target, addresses)
            if real != credentials:
                token = b64encode(real.encode("latin-1"))
                self._stand_ins[token] = text.split()[1].encode()
                filled[name] = f"Basic {token.decode()}"
            else:
                filled[name] = self._fill(text, target, addresses)
        return filled

    def scrub(self, data: bytes) -> bytes:
        if not self._stand_ins:
            return data
        pattern = b"|".join(map(re.escape, sorted(self._stand_ins, key=len, reverse=True)))
        return re.sub(pattern, lambda found: self._stand_ins[found[0]], data)

    def scrub_text(self, text: str) -> str:
        return self.scrub(text.encode(errors="replace")).decode(errors="replace")

    def _rules(self, variable: str, target: Target) -> list[HostRule]:
        rules = (rule for secret, rule in self._secrets if secret.variable == variable)
        return [rule for rule in rules if rule.names(target.host, target.port)]

    def _fill(self, text: str, target: Target, addresses: list[Address]) -> str:
        for secret, _ in self._secrets:
            if secret.placeholder not in text:
                continue
            exposed = target.scheme == "http" and (not addresses or any(map(is_public, addresses)))
            if exposed and not any(rule.port for rule in self._rules(secret.variable, target)):
                flag = f"--secret {secret.variable}@{target.host}:{target.port}"
                reason = f"the secret would travel unencrypted. Use https; or {flag} would allow it"
                raise HostRefusal(target.authority, reason)
            text = text.replace(secret.placeholder, secret.value.encode().decode("latin-1"))
        return text


def _basic_credentials(header: str) -> str:
    with suppress(ValueError):
        scheme, token = header.split()
        if scheme.lower() == "basic":
            return b64decode(token + "==").decode("latin-1")
    return ""


def _in_json(text: str) -> str:
    return json.dumps(text)[1:-1]


def _in_php_json(text: str) -> str:
    return _in_json(text).replace("/", r"\/")


def _in_url(text: str) -> str:
    return quote(text, safe="")


def _in_base64(text: str) -> str:
    return b64encode(text.encode()).decode()
