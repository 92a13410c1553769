"""Address rules, with an injected resolver. Nothing here opens a connection."""

import asyncio
from ipaddress import ip_address

import pytest

from llmbox.capabilities.http.scope import Refusal, Scope, Target


def allows(url, resolves_to=("93.184.215.14",), proxied=False, from_public=False):
    async def resolver(_):
        return [ip_address(each) for each in resolves_to]

    try:
        asyncio.run(Scope(resolver).addresses(Target.parse(url), proxied, from_public))
    except Refusal:
        return False
    return True


@pytest.mark.parametrize("proxied", [False, True])
@pytest.mark.parametrize(
    "host",
    [
        *("169.254.169.254", "2852039166", "0xa9fea9fe", "0251.0376.0251.0376", "169.254.43518"),
        *("169.254.169.254.", "%31%36%39.254.169.254", "169。254。169。254", "x@169.254.0.1"),
        *(
            "[::ffff:169.254.169.254]",
            "[::a9fe:a9fe]",
            "[64:ff9b::a9fe:a9fe]",
            "[2002:a9fe:a9fe::]",
        ),
        *("[fe80::1]", "[fd00:ec2::254]", "100.100.100.200", "168.63.129.16"),
        *("metadata.google.internal", "METADATA.google.internal."),
    ],
)
def test_link_local_and_metadata_addresses_are_refused_in_every_spelling(host, proxied):
    assert not allows(f"http://{host}/", proxied=proxied)


def test_a_name_is_refused_if_any_of_its_addresses_is():
    assert not allows("http://example.test/", ["93.184.215.14", "169.254.169.254"])


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "10.0.0.1", "100.64.0.1", "::1", "fd12::1", "0.0.0.0"]
)
def test_internal_addresses_are_allowed_but_not_after_a_public_redirect(address):
    assert allows("http://internal.test/", [address])
    assert not allows("http://internal.test/", [address], from_public=True)


def test_a_public_server_may_redirect_to_another():
    assert allows("http://example.test/", from_public=True)


@pytest.mark.parametrize("url", ["file:///etc/passwd", "ftp://example.test/", "data:,x"])
def test_only_http_and_https_are_allowed(url):
    assert not allows(url)
