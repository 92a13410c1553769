"""Puts secrets into a request on the way out, and takes them out of whatever comes back."""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from llmbox.capabilities.http.addresses import Address, is_public
from llmbox.capabilities.http.hosts import HostRule
from llmbox.capabilities.http.messages import Request
from llmbox.capabilities.http.reach import HostRefusal, Target
from llmbox.config.variables import Secret, Secrets, is_distinctive
from llmbox.redaction.masking import Mask

# Where a placeholder is the whole value of a field. Amid other text, such as a query's, a server
# could be made to give the secret back in a form that is not recognised.
_IN_A_QUERY = r"(?<![^&?])([^&=?]+=){}(?![^&])"
_IN_A_PART = r'(; name="[^"\r\n]*"\r\n\r\n){}(?=\r\n--)'
_FORMS = {"application/x-www-form-urlencoded": _IN_A_QUERY, "multipart/form-data": _IN_A_PART}


class SecretKeeper:
    def __init__(self, secrets: Sequence[Secret]) -> None:
        self._secrets = [(each, HostRule.parse(each.host, each.variable)) for each in secrets]
        self.hosts = [rule for _, rule in self._secrets]
        self._distinctive = [each for each in secrets if is_distinctive(each.value)]
        self._mask = Mask(Secrets(secrets).disguises)
        self._mask.add({_in_base64(x.value): _in_base64(x.placeholder) for x in self._distinctive})

    def check(self, request: Request, is_redirected_away: bool) -> None:
        """Refuse a placeholder that would not be filled in. Nothing has been resolved or sent."""
        target, headers = request.target, request.all_headers()
        in_headers = " ".join(f"{text} {_basic_credentials(text)}" for text in headers.values())
        for secret, _ in self._secrets:
            name, mark = secret.variable, secret.placeholder
            if not (_has(request, mark) or mark in in_headers):
                continue
            if is_redirected_away:
                reason = f"a redirect to another origin may not carry the secret {name}"
            elif not self._rules(name, target):
                hosts = ", ".join(each.host for each, _ in self._secrets if each.variable == name)
                flag = f"--secret {name}@{target.authority}"
                reason = f"{name} is a secret for {hosts} only; {flag} would allow it"
            elif _has(_with_fields(request, mark, lambda *_: ""), mark):
                reason = (
                    f"the secret {name} works only in a header, or as the whole value of a field"
                    " in a query string or a form"
                )
            else:
                continue
            raise HostRefusal(target.authority, reason)

    def fill(self, request: Request, addresses: list[Address]) -> Request:
        """As it is to be sent, with all its headers. Nothing else may see it."""
        target = request.target
        request = replace(request, headers=request.all_headers())
        for secret, rule in self._secrets:  # one name may have another value for another host
            if rule not in self._rules(secret.variable, target):
                continue
            headers = {k: self._in_header(text, secret) for k, text in request.headers.items()}
            filled = _with_fields(request, secret.placeholder, partial(self._in_field, secret))
            if (filled := replace(filled, headers=headers)) != request:
                self._require_private(secret, target, addresses)
            request = filled
        return request

    def scrub(self, data: bytes) -> bytes:
        return self.scrubber()(data, True)

    def scrub_text(self, text: str) -> str:
        return self.scrub(text.encode(errors="replace")).decode(errors="replace")

    def scrubber(self) -> Callable[[bytes, bool], bytes]:
        """For the pieces of one body. It holds back what may be the start of a secret, until it is
        told that the piece is the last.
        """
        wide, held = [*self._in_utf_16()], b""

        def scrub(piece: bytes, is_last: bool) -> bytes:
            nonlocal held
            if not self._secrets:
                return piece
            data = held + piece
            for value, placeholder in wide:
                data = data.replace(value, placeholder)
            if is_last:
                return self._mask(data.decode("latin-1")).encode("latin-1")
            end = len(data) - max((_overlap(data, value) for value, _ in wide), default=0)
            clean, rest = self._mask.split(data[:end].decode("latin-1"))
            held = rest.encode("latin-1") + data[end:]
            return clean.encode("latin-1")

        return scrub

    def _in_utf_16(self) -> Iterator[tuple[bytes, bytes]]:
        for secret in sorted(self._distinctive, key=lambda each: -len(each.value)):
            for wide in ("utf-16-le", "utf-16-be"):
                yield secret.value.encode(wide), secret.placeholder.encode(wide)

    def _rules(self, variable: str, target: Target) -> list[HostRule]:
        rules = (rule for secret, rule in self._secrets if secret.variable == variable)
        return [x for x in rules if x.names(target.host, target.port) and x.covers(target.path)]

    def _in_header(self, text: str, secret: Secret) -> str:
        credentials = _basic_credentials(text)
        if secret.placeholder not in credentials:
            return text.replace(secret.placeholder, _in_latin_1(secret.value))
        real = credentials.replace(secret.placeholder, _in_latin_1(secret.value))
        token = b64encode(real.encode("latin-1")).decode()
        shown = self._mask(text.split()[1])  # it may hold another secret by now
        self._mask.add({token: shown})
        return f"Basic {token}"

    def _in_field(self, secret: Secret, start: str, is_encoded: bool) -> str:
        if is_encoded and not is_distinctive(secret.value):  # a link or a redirect may repeat it
            self._mask.add({start + secret.value: start + secret.placeholder})
        return start + (quote(secret.value, safe="") if is_encoded else _in_latin_1(secret.value))

    def _require_private(self, secret: Secret, target: Target, addresses: list[Address]) -> None:
        exposed = target.scheme == "http" and (not addresses or any(map(is_public, addresses)))
        if exposed and not any(each.port for each in self._rules(secret.variable, target)):
            flag = f"--secret {secret.variable}@{target.host}:{target.port}"
            reason = f"the secret would travel unencrypted. Use https; or {flag} would allow it"
            raise HostRefusal(target.authority, reason)


def _has(request: Request, mark: str) -> bool:
    """Anywhere but in a header's value."""
    names = f"{request.target.url} {[*request.headers]}"
    return mark.lower() in names.lower() or mark.encode() in request.body


def _with_fields(request: Request, mark: str, field: Callable[[str, bool], str]) -> Request:
    """`field` gives each one anew, from what is before its value and whether it is encoded."""

    def within(text: str, place: str) -> str:
        pattern = place.format(re.escape(mark))
        return re.sub(pattern, lambda found: field(found[1], place == _IN_A_QUERY), text)

    path, separator, query = request.target.path.partition("?")
    target = replace(request.target, path=path + separator + within(query, _IN_A_QUERY))
    body, place = request.body, _FORMS.get(request.media_type)
    if place and mark.encode() in body:
        body = within(body.decode("latin-1"), place).encode("latin-1")
    return replace(request, target=target, body=body)


def _overlap(data: bytes, value: bytes) -> int:
    """How much of the value's start the data ends with."""
    return next((n for n in range(len(value) - 1, 0, -1) if data.endswith(value[:n])), 0)


def _in_latin_1(text: str) -> str:
    return text.encode().decode("latin-1")


def _basic_credentials(header: str) -> str:
    with suppress(ValueError):
        scheme, token = header.split()
        if scheme.lower() == "basic":
            return b64decode(token + "==").decode("latin-1")
    return ""


def _in_base64(text: str) -> str:
    return b64encode(text.encode()).decode()
