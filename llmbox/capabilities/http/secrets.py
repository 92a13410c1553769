"""Puts secrets into request headers on the way out, and takes them out of whatever comes back."""

import asyncio
import io
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress

from llmbox.capabilities.http.addresses import Address, is_public
from llmbox.capabilities.http.hosts import HostRule
from llmbox.capabilities.http.reach import HostRefusal, Target
from llmbox.config.variables import Secret, Secrets, is_distinctive
from llmbox.redaction.masking import STEP, Mask


class SecretKeeper:
    def __init__(self, secrets: Sequence[Secret]) -> None:
        self._secrets = [(each, HostRule.parse(each.host, "--secret")) for each in secrets]
        self.hosts = [rule for _, rule in self._secrets]
        self._distinctive = [each for each in secrets if is_distinctive(each.value)]
        self._mask = Mask(Secrets(secrets).disguises)
        self._mask.add({_in_base64(x.value): _in_base64(x.placeholder) for x in self._distinctive})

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
                token = b64encode(real.encode("latin-1")).decode()
                self._mask.add({token: text.split()[1]})
                filled[name] = f"Basic {token}"
            else:
                filled[name] = self._fill(text, target, addresses)
        return filled

    def scrub(self, data: bytes) -> bytes:
        if not self._secrets:
            return data
        for value, placeholder in self._in_utf_16():
            data = data.replace(value, placeholder)
        return self._mask(data.decode("latin-1")).encode("latin-1")

    async def scrub_body(self, data: bytes) -> bytes:
        """A long one takes seconds, so the event loop gets its turn on the way."""
        if len(data) <= STEP or not self._secrets:
            return self.scrub(data)
        for value, placeholder in self._in_utf_16():
            data = data.replace(value, placeholder)
            await asyncio.sleep(0)
        clean = io.BytesIO()
        pieces = (data[at : at + STEP].decode("latin-1") for at in range(0, len(data), STEP))
        async for piece in self._mask.in_steps(pieces):
            clean.write(piece.encode("latin-1"))
        return clean.getvalue()

    def scrub_text(self, text: str) -> str:
        return self.scrub(text.encode(errors="replace")).decode(errors="replace")

    def _in_utf_16(self) -> Iterator[tuple[bytes, bytes]]:
        for secret in sorted(self._distinctive, key=lambda each: -len(each.value)):
            for wide in ("utf-16-le", "utf-16-be"):
                yield secret.value.encode(wide), secret.placeholder.encode(wide)

    def _rules(self, variable: str, target: Target) -> list[HostRule]:
        rules = (rule for secret, rule in self._secrets if secret.variable == variable)
        return [rule for rule in rules if rule.names(target.host, target.port)]

    def _fill(self, text: str, target: Target, addresses: list[Address]) -> str:
        for secret, rule in self._secrets:  # one name may have another value for another host
            if secret.placeholder not in text or not rule.names(target.host, target.port):
                continue
            exposed = target.scheme == "http" and (not addresses or any(map(is_public, addresses)))
            if exposed and not any(each.port for each in self._rules(secret.variable, target)):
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


def _in_base64(text: str) -> str:
    return b64encode(text.encode()).decode()
