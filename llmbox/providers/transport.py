"""What every SDK's HTTP client is given, so that a request goes only where it was meant to."""

import os
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from llmbox.providers import sizes
from llmbox.providers.protocol import Endpoint
from llmbox.redaction import credentials
from llmbox.redaction.spans import lower

_URL_VARIABLE = re.compile(r"_BASE_URL$|^AZURE_OPENAI_ENDPOINT$")  # that the SDKs read themselves
_CREDENTIAL_HEADER = re.compile(
    r"auth|key|token|secret|cookie|jwt|pass|cred|sign|session", re.IGNORECASE
)


def http_options(endpoint: Endpoint) -> dict[str, Any]:
    """Replies are bounded, and a server on this machine is never reached through a proxy."""
    urls = [
        endpoint.base_url or "",
        *(os.environ[x] for x in os.environ if _URL_VARIABLE.search(x)),
    ]
    hosts = (f"[{host}]" if ":" in host else host for host in map(_local_host, urls) if host)
    return {"event_hooks": sizes.response_hooks(), "mounts": {f"all://{x}": None for x in hosts}}


def allowed_headers(endpoint: Endpoint, from_variables: Mapping[str, Any]) -> dict[str, Any]:
    """Of the headers in an SDK's own variable, those that this endpoint may be sent."""
    if endpoint.key_only:
        return {}
    return {
        name: value
        for name, value in from_variables.items()
        if not (endpoint.base_url and _is_credential(name, str(value)))
    }


def _is_credential(name: str, value: str) -> bool:
    return bool(_CREDENTIAL_HEADER.search(name)) or any(credentials.find(value, lower(value)))


def _local_host(url: str) -> str | None:
    """The URL's host, if that is this machine. No name is looked up."""
    with suppress(ValueError, OSError):
        host = urlsplit(url).hostname or ""
        if f".{host}".rstrip(".").endswith(".localhost"):
            return host
        address = ip_address(host if ":" in host else socket.inet_aton(host))  # which reads 127.1
        address = getattr(address, "ipv4_mapped", None) or address
        if address.is_loopback or address.is_unspecified:
            return host
    return None
