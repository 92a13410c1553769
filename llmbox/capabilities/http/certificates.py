"""Whom a connection trusts, and the client certificate that it shows, by config.toml's [hosts]."""

import os
import ssl
from functools import cached_property

import httpx2

from llmbox.capabilities.http.hosts import PUBLIC, HostRule, Mode
from llmbox.capabilities.http.reach import Target
from llmbox.config import settings
from llmbox.errors import CallError, UsageError


class Certificates:
    """A host's certificate grants nothing. It is used if that host is granted."""

    def __init__(self) -> None:
        tables = settings.load().get("hosts", {}).items()
        hosts = [(_rule(name), table) for name, table in tables]
        self._hosts = sorted(hosts, key=lambda each: (each[0].subdomains, each[0].port is None))

    def context_for(self, target: Target) -> ssl.SSLContext:
        found = (each for each in self._hosts if each[0].names(target.host, target.port))
        if target.scheme != "https" or not (host := next(found, None)):
            return self._usual
        try:
            return _context(host[1])
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            where = f'[hosts."{host[0]}"] in {settings.file()}'
            raise CallError(
                "ECERT", f"ECERT: the files of {where} cannot be used: {reason}"
            ) from None

    @cached_property
    def _usual(self) -> ssl.SSLContext:
        return httpx2.create_ssl_context()


def advice_for(target: Target) -> str:
    table = f'[hosts."{target.authority}"] in {settings.file()}'
    return (
        f"It wants a client certificate that it trusts: set client_cert and client_key in {table}"
    )


def _rule(name: str) -> HostRule:
    problem = settings.problem(f'[hosts."{name}"] must name a host, with or without a port')
    try:
        rule = HostRule.parse(name)
    except UsageError:
        raise problem from None
    if rule.host == PUBLIC or rule.path or rule.mode != Mode.POST:
        raise problem
    return rule


def _context(table: dict[str, str]) -> ssl.SSLContext:
    def path(key: str) -> str:
        whole = settings.file().parent / os.path.expanduser(table[key])
        if not whole.is_file():
            raise ValueError(f"its {key}, {whole}, is not a file")
        return str(whole)

    def password() -> str:
        if not (value := os.environ.get(table.get("password_variable", ""))):
            raise ValueError("the key is encrypted, so password_variable must name one that is set")
        return value

    context = httpx2.create_ssl_context()
    if "ca_cert" in table:
        context.load_verify_locations(path("ca_cert"))
    if "client_cert" in table:
        key = path("client_key") if "client_key" in table else None
        context.load_cert_chain(path("client_cert"), key, password)
    elif "client_key" in table:
        raise ValueError("it has a client_key, but no client_cert")
    return context
