"""Sends one request to an address that was checked, or to the person's proxy.

httpx2's transports are used without its client, so there is no cookie jar, no .netrc and no
following of redirects behind our back.
"""

import errno
import re
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies_environment, proxy_bypass

import httpx2

from llmbox.capabilities.http.addresses import Address
from llmbox.capabilities.http.certificates import Certificates, advice_for
from llmbox.capabilities.http.messages import Request
from llmbox.capabilities.http.reach import Target
from llmbox.errors import CallError

CONNECT_SECONDS = 10
_ANY_NUMBER = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def proxy_for(target: Target) -> str | None:
    proxies = getproxies_environment()
    proxy = proxies.get(target.scheme) or proxies.get("all")
    names = (f"{target.host}:{target.port}", target.host.strip("[]"))
    if not proxy or any(map(proxy_bypass, names)) or _is_in_range(names[1], proxies.get("no", "")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_in_range(host: str, exempt: str) -> bool:
    """As in curl and Go, a range covers an address, and not a name that leads to one."""
    for entry in exempt.replace(",", " ").split():
        with suppress(ValueError):
            if ip_address(host) in ip_network(
                entry.replace("[", "").replace("]", ""), strict=False
            ):
                return True
    return False


class Dropped(CallError):
    """The server closed the connection, as it may one that was kept alive."""


class Connections:
    def __init__(self) -> None:
        # A pool for each origin: a connection verified for one name must not serve another.
        self._pools: dict[str, httpx2.AsyncHTTPTransport] = {}
        self._certificates = Certificates()

    async def send(self, request: Request, addresses: list[Address]) -> httpx2.Response:
        target, headers = request.target, httpx2.Headers(request.headers, encoding="latin-1")
        proxy = proxy_for(target)
        if proxy and (scheme := proxy.partition(":")[0].lower()) not in _PROXY_SCHEMES:
            message = (
                f"EPROTO: the proxy in the environment is {scheme}. Use {', '.join(_PROXY_SCHEMES)}"
            )
            raise CallError("EPROTO", message)
        if target.origin not in self._pools:
            self._pools[target.origin] = httpx2.AsyncHTTPTransport(
                verify=self._certificates.context_for(target), proxy=proxy, limits=_ANY_NUMBER
            )
        extensions = {
            "sni_hostname": target.host.strip("[]").rstrip("."),
            "timeout": httpx2.Timeout(None, connect=CONNECT_SECONDS).as_dict(),
            "target": target.path.encode(),
        }
        hosts = [target.host] if proxy else [str(address) for address in addresses]
        while True:
            url = httpx2.URL(target.url).copy_with(host=hosts.pop(0))
            outgoing = httpx2.Request(
                request.method, url, headers=headers, content=request.body, extensions=extensions
            )
            outgoing.headers["host"] = target.authority
            try:
                return await self._pools[target.origin].handle_async_request(outgoing)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):  # nothing has been sent yet
                if not hosts:
                    raise

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()


def network_error(error: Exception, target: Target) -> CallError:
    """The failure in a script's terms."""
    cause: BaseException = error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    if isinstance(error, httpx2.ConnectTimeout):
        code, reason = "ETIMEDOUT", f"connecting timed out after {CONNECT_SECONDS} s"
    elif re.search(r"alert (certificate required|bad certificate|unknown ca)", str(error)):
        code, reason = "ECERT", f"{error}. {advice_for(target)}"
    elif "certificate" in str(error).lower():
        code, reason = "ECERT", f"{error}. SSL_CERT_FILE can name another authority to trust"
    elif isinstance(cause, ConnectionError) and cause.errno:
        code, reason = errno.errorcode[cause.errno], str(cause)
    else:
        code, reason = "EPROTO", str(error) or type(error).__name__
    is_dropped = isinstance(error, httpx2.ReadError | httpx2.WriteError) or "disconnected" in reason
    kind = Dropped if is_dropped and code != "ECERT" else CallError
    return kind(code, f"{code}: the request to {target.authority} failed: {reason}")
