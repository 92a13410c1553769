"""Address rules, with an injected resolver. Nothing here opens a connection."""

import asyncio
from ipaddress import ip_address

import pytest

import llmbox
from llmbox.capabilities.http.hosts import HostRule
from llmbox.capabilities.http.reach import HostRefusal, Reach, Target


def allows(
    url, resolves_to=("93.184.215.14",), proxied=False, from_public=False, hosts=None, method="GET"
):
    async def resolver(_):
        return [ip_address(each) for each in resolves_to]

    try:
        reach = Reach([*map(HostRule.parse, hosts or ())], hosts is None, resolver)
        asyncio.run(reach.route(Target.parse(url), method, proxied, from_public))
    except HostRefusal:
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


@pytest.mark.parametrize(
    ("rule", "inside", "outside"),
    [
        ("API.test", ["https://api.test", "http://api.test.:81"], ["http://x.api.test", "http://api.test@x.test"]),
        ("api.test:443", ["https://api.test"], ["http://api.test", "https://api.test:444"]),
        ("*.api.test", ["http://a.api.test", "http://a.b.api.test"], ["http://api.test", "http://xapi.test"]),
        ("bücher.test", ["http://xn--bcher-kva.test"], ["http://bucher.test"]),
        ("127.0.0.1", ["http://0x7f.1", "http://2130706433", "http://[::ffff:7f00:1]"], ["http://127.0.0.2"]),
        ("::1", ["http://[0:0::1]:8"], ["http://[::2]", "http://127.0.0.1"]),
        ("[fd12::1]:8", ["http://[FD12:0::1]:8"], ["http://[fd12::1]"]),
    ],
)  # fmt: skip
def test_a_rule_covers_its_host_in_every_spelling_and_nothing_else(rule, inside, outside):
    assert [url for url in inside + outside if allows(url, hosts=[rule])] == inside


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "100.64.0.1",
        "::1",
        "::",
        "fc00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
    ],
)
def test_public_goes_by_the_address(address):
    assert allows("http://x.test", ["93.184.215.14", "2606:4700::1"], hosts=["@public"])
    assert not allows("http://x.test", ["93.184.215.14", address], hosts=["@public"])
    assert allows("http://x.test", [address], hosts=["@public", "x.test"])


def test_public_through_a_proxy_refuses_names_that_are_plainly_local():
    names = ["example.com", "localhost", "db", "db.internal", "a.localhost", "10.0.0.1"]
    assert [n for n in names if allows(f"http://{n}", proxied=True, hosts=["@public"])] == names[:1]


def test_a_named_host_cannot_lead_to_a_metadata_address():
    assert not allows("http://x.test", ["169.254.169.254"], hosts=["x.test"])


def test_a_host_that_is_not_allowed_is_not_even_looked_up():
    assert not allows("http://leak.test", ["resolving this would raise"], hosts=["x.test"])


@pytest.mark.parametrize(
    "rule",
    [
        "",
        "*",
        "https://x.test",
        "x.test/a?b",
        "x.test:0",
        "a*.test",
        "a,b",
        "@private",
        "169.254.169.254",
    ],
)
def test_a_bad_rule_is_a_usage_error(rule):
    with pytest.raises(llmbox.UsageError, match="--allow-host"):
        HostRule.parse(rule)


def methods_allowed(hosts, path="/"):
    methods = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "PROPFIND")
    return sum(allows(f"https://es.test{path}", hosts=hosts, method=each) for each in methods)


@pytest.mark.parametrize(
    ("hosts", "count"),
    [
        (["es.test:ro"], 2),
        (["es.test"], 3),
        (None, 3),
        (["es.test:443:rw"], 7),
        (["@public:ro"], 2),
        (["es.test:rw", "es.test:443:ro"], 2),
        (["*.test", "es.test/:rw"], 3),
        (["es.test/logs:rw"], 0),
    ],
)
def test_a_mode_grants_methods_and_the_narrower_wins_a_tie(hosts, count):
    assert methods_allowed(hosts) == count


@pytest.mark.parametrize(
    ("path", "is_search"),
    [
        ("/logs/_search", True),
        ("/logs/_search/?q=../../x", True),
        ("/logs/%5Fsearch/scroll", True),
        ("/other/../logs/_search", True),
        ("/logs/_search2", False),
        ("/LOGS/_search", False),
        ("/logs/_search/../_delete_by_query", False),
        ("/logs/_search/%2e%2e/_delete_by_query", False),
        ("/logs/_search/..%2f_delete_by_query", False),
        ("/logs/_search/..%252f_delete_by_query", False),
        ("/logs/_search/..%5c_delete_by_query", False),
        ("/logs/_search/..;/_delete_by_query", False),
        ("/logs%2f_search", False),
        ("/_bulk?x=/logs/_search", False),
    ],
)
def test_a_path_widens_a_rule_only_where_every_server_would_agree(path, is_search):
    assert methods_allowed(["es.test:ro", "es.test/logs/_search"], path) == 2 + is_search


@pytest.mark.parametrize(
    "path", ["/admin", "/ADMIN/x", "//admin", "/%61dmin", "/admin;x", "/a/..%2fadmin"]
)
def test_a_path_narrows_a_rule_however_it_is_spelled(path):
    assert methods_allowed(["es.test:rw", "es.test/admin:ro"], path) == 2
