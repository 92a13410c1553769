"""Parses URLs for runtime/url.js. It is done here, confined, to spare each one a round trip."""

import json
from contextlib import suppress

import ada_url

_PARTS = (
    "href",
    "origin",
    "protocol",
    "username",
    "password",
    "host",
    "hostname",
    "port",
    "pathname",
    "search",
    "hash",
)


def answer(question: bytes) -> bytes:
    """[url, base, part, value] gives the URL's parts, after setting that one; or null."""
    text, base, part, value = json.loads(question)
    try:
        url = ada_url.URL(text, base)
    except ValueError:
        return b"null"
    if part in _PARTS:
        with suppress(ValueError):  # the standard's setters ignore what they cannot use
            setattr(url, part, value)
    return json.dumps({name: getattr(url, name) for name in _PARTS}).encode()
