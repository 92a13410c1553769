import gzip
import json
import socket
import ssl
import threading
from ipaddress import ip_address

import pytest
import trustme
from driving import configure, failure, outcomes, value
from web import Page, redirect

from llmbox.capabilities.http import host

HTTP = {"http": True}


def test_get_returns_text_and_sends_headers(serve):
    server = serve({"/zen": "Keep it logically awesome. é"})
    script = f"http.get('{server.url}/zen?q=a b', {{ 'X-Count': 2 }}).split(' ').reverse()"
    assert value(script, **HTTP) == ["é", "awesome.", "logically", "it", "Keep"]
    [request] = server.requests
    assert (request.path, request.headers["x-count"]) == ("/zen?q=a%20b", "2")
    assert request.headers["user-agent"].startswith("llmbox/")


def test_post_sends_an_object_as_json_and_a_string_as_it_is(serve):
    server = serve({"/": "ok"})
    custom = "{ 'Content-Type': 'application/x-custom' }"
    bodies = ["{ a: 'é' }", "'a=1'", f"[1], {custom}"]
    outcomes(*(f"http.post('{server.url}', {each})" for each in bodies), **HTTP)
    sent = [(each.headers.get("content-type"), each.body.decode()) for each in server.requests]
    assert sent == [
        ("application/json", '{"a":"é"}'),
        (None, "a=1"),
        ("application/x-custom", "[1]"),
    ]


def test_a_status_outside_2xx_throws_with_the_response(serve):
    server = serve({"/": Page('{"why": "slow down"}', 418, {"X-Left": "0"})})
    script = f"(() => {{ try {{ http.get('{server.url}') }} catch (e) {{"
    script += " return [e.status, e.headers['x-left'], JSON.parse(e.body)] } })()"
    assert value(script, **HTTP) == [418, "0", {"why": "slow down"}]
    assert "slow down" in failure(f"http.get('{server.url}')", **HTTP)


def test_compressed_large_and_non_utf8_responses_are_decoded(serve):
    routes = {
        "/gzip": Page(
            gzip.compress("é".encode() * 2_000_000), headers={"Content-Encoding": "gzip"}
        ),
        "/latin": Page(b"caf\xe9", headers={"Content-Type": "text/plain; charset=ISO-8859-1"}),
    }
    url = serve(routes).url
    calls = [f"http.get('{url}/gzip') === 'é'.repeat(2e6)", f"http.get('{url}/latin')"]
    assert outcomes(*calls, **HTTP) == [True, "café"]


def test_headers_follow_a_redirect_only_within_the_origin(serve):
    other = serve({"/": "other"})
    first = serve({"/": redirect("/next"), "/next": redirect(other.url)})
    assert value(f"http.get('{first.url}', {{ 'X-Key': 'k' }})", **HTTP) == "other"
    assert [each.headers.get("x-key") for each in first.requests + other.requests] == [
        "k",
        "k",
        None,
    ]


@pytest.mark.parametrize(("status", "then"), [(303, ("GET", b"")), (307, ("POST", b"data"))])
def test_a_redirected_post_follows_the_webs_rules(serve, status, then):
    server = serve({"/": redirect("/next", status), "/next": "done"})
    assert value(f"http.post('{server.url}', 'data')", **HTTP) == "done"
    assert (server.requests[1].method, server.requests[1].body) == then


def test_redirects_are_checked_and_bounded(serve):
    url = serve({"/loop": redirect("/loop"), "/file": redirect("file:///etc/passwd")}).url
    calls = [f"http.get('{url}/loop')", f"http.get('{url}/file')", "http.get('no-scheme')"]
    assert outcomes(*calls, **HTTP) == ["ERR_TOO_MANY_REDIRECTS", "EACCES", "ERR_INVALID_URL"]


def test_a_response_past_the_limit_is_refused_before_or_after_decompression(serve, monkeypatch):
    monkeypatch.setattr(host, "MAX_WHOLE_MB", 1)
    routes = {
        "/declared": Page(iter([b"x"]), headers={"Content-Length": str(10**10)}),
        "/endless": Page(b"x" * 65536 for _ in range(10_000)),
        "/bomb": Page(gzip.compress(bytes(20 << 20)), headers={"Content-Encoding": "gzip"}),
    }
    url = serve(routes).url
    assert outcomes(*(f"http.get('{url}{path}')" for path in routes), **HTTP) == ["EFBIG"] * 3


def test_a_request_waits_for_as_long_as_its_script_may(serve):
    released = threading.Event()
    script = f"http.get('{serve({'/': lambda _: str(released.wait(60))}).url}')"
    assert "(--timeout)" in failure(script, timeout=0.5, **HTTP)
    released.set()


def test_a_closed_port_is_a_clear_error():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        script = f"http.get('http://127.0.0.1:{bound.getsockname()[1]}')"
        assert outcomes(script, **HTTP) == ["ECONNREFUSED"]


def test_a_header_with_a_line_break_is_refused(serve):
    server = serve({"/": "ok"})
    headers = [{"X": "a\r\nEvil: 1"}, {"X\nEvil": "1"}, {"X": "€"}]
    codes = outcomes(*(f"http.get('{server.url}', {json.dumps(h)})" for h in headers), **HTTP)
    assert codes == ["ERR_INVALID_CHAR", "ERR_INVALID_HTTP_TOKEN", "ERR_INVALID_CHAR"]
    assert server.requests == []


def test_the_connection_goes_to_the_address_that_was_checked(serve, monkeypatch):
    server, looked_up = serve({"/": "ok"}), []
    real = socket.getaddrinfo

    def once(host, *rest, **options):
        looked_up.append(host)
        return real(str(ip_address("127.0.0.1")), *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", once)
    name = f"rebinding.test:{server.server_port}"
    assert value(f"http.get('http://{name}/', {{ Host: 'other.test' }})", **HTTP) == "ok"
    assert looked_up.count("rebinding.test") == 1
    assert server.requests[0].headers["host"] == name


def test_certificates_are_verified_against_the_name(serve, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(context)
    server = serve({"/": "secure"}, tls=context)
    calls = [f"http.get('{server.url}')", f"http.get('https://{server.host}')"]
    assert outcomes(*calls, **HTTP) == ["ECERT", "ECERT"]
    authority.cert_pem.write_to_path("authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", "authority.pem")
    assert outcomes(*calls, **HTTP) == ["secure", "ECERT"]


def test_proxy_variables_are_honoured(serve, monkeypatch):
    proxy, direct = serve({"http://far.test/a": "proxied"}), serve({"/": "direct"})
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    calls = ["http.get('http://far.test/a')", f"http.get('{direct.url}')"]
    assert outcomes(*calls, **HTTP) == ["proxied", "direct"]


def test_options_of_other_clients_throw_and_nothing_is_sent(serve):
    server = serve({"/": "unfiltered"})
    options = ["{params: {a: 1}}", "{headers: {}, params: {a: 1}}", "{headers: {a: {b: 1}}}"]
    for call in (
        f"{name}('{server.url}', {x})" for name in ("http.get", "await fetch") for x in options
    ):
        assert "URLSearchParams" in failure(call, http=True)
    assert server.requests == []


def test_a_client_certificate_is_shown_only_to_its_host(serve, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    ours, other = (serve({"/": "welcome"}, tls=context) for _ in range(2))
    authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    authority.issue_cert("me").private_key_and_cert_chain_pem.write_to_path(me := tmp_path / "me")
    table = f'[hosts."localhost:{ours.server_port}"]\nca_cert = "{trusted}"\nclient_cert = '
    configure(f'{table}"{me}"\n[hosts.localhost]\nca_cert = "{trusted}"')
    assert value(f"http.get('{ours.url}')", **HTTP) == "welcome"
    assert "failed" in failure(f"http.get('{other.url}')", **HTTP)
    assert other.requests == []
    configure(f'{table}"gone.pem"')
    assert "gone.pem, is not a file" in failure(f"http.get('{ours.url}')", **HTTP)
