import email
import gzip
import json
import threading
from email.utils import formatdate

import pytest
from commands import exits
from driving import failure, outcomes, tree, value
from node import in_node, needs_node
from web import Page, redirect

import llmbox
from llmbox.capabilities.http import client, host

HTTP = {"allow_hosts": ["127.0.0.1:rw"]}

LIKE_THE_WEB = """
    const show = async (response) => console.log(response.status, response.ok, await response.text());
    for (const method of ["PUT", "PATCH", "delete", "OPTIONS", "POST"]) {
      await show(await fetch(`${BASE}/echo`, { method, body: "é" }));
    }
    await show(await fetch(`${BASE}/echo`, { method: "HEAD" }));
    await show(await fetch(new URL("/echo", BASE), { method: "POST", body: new URLSearchParams({ a: "b c" }) }));
    await show(await fetch(new Request(`${BASE}/echo`, { method: "POST", body: Uint8Array.of(0, 255) })));
    await show(await fetch(`${BASE}/missing`));
    const moved = await fetch(`${BASE}/moved`), copy = moved.clone();
    console.log(moved.redirected, moved.url, moved.headers.get("X-Two"), await moved.json(), moved.bodyUsed);
    console.log(new Uint8Array(await copy.arrayBuffer()), await moved.text().catch((e) => e.name));
    console.log((await fetch(`${BASE}/moved`, { redirect: "manual" })).headers.get("location"));
    const headers = new Headers([["B", "1"], ["a", " 2 "]]);
    headers.append("b", "3");
    console.log([...headers], headers.has("A"), headers.get("c"));
    const attempts = [
      fetch(`${BASE}/moved`, { redirect: "error" }), fetch(`${BASE}/echo`, { body: "x" }), fetch("nowhere"),
      fetch(`${BASE}/slow`, { signal: AbortSignal.timeout(50) }), fetch(BASE, { signal: AbortSignal.abort() }),
    ];
    console.log((await Promise.allSettled(attempts)).map((each) => each.reason.name).join());
"""


BLOBS_AND_STREAMS = """
const blob = new Blob(["é", new Uint8Array([33]), new Blob(["x"])], {type: "Text/CSV"});
console.log(blob.size, blob.type, await blob.text(), await blob.slice(-2).text());
const form = new FormData();
form.append("a", 1); form.append("a", "two\\nlines"); form.set("f", blob, "a.csv");
console.log(form.getAll("a"), form.get("f").name, [...form.keys()], form.has("b"));
console.log(await (await fetch(`${BASE}/form`, {method: "POST", body: form})).text());
const unpacked = async () => (await fetch(`${BASE}/a.gz`)).body.pipeThrough(new DecompressionStream("gzip"));
console.log(await new Response(await unpacked()).text());
for await (const text of (await unpacked()).pipeThrough(new TextDecoderStream())) console.log(text);
const packed = await new Response(blob.stream().pipeThrough(new CompressionStream("deflate"))).blob();
const {readable, writable} = new DecompressionStream("deflate"), writer = writable.getWriter();
writer.write(new Uint8Array(await packed.arrayBuffer())); writer.close();
console.log([...(await readable.getReader().read()).value]);
const damaged = blob.stream().pipeThrough(new DecompressionStream("gzip"));
console.log(await new Response(damaged).text().catch(() => "failed"));
"""


def echo(request):
    return f"{request.method} {request.headers.get('content-type')} {request.body.hex()}"


@needs_node
def test_fetch_behaves_as_nodes_does(serve):
    released = threading.Event()
    routes = {"/echo": echo, "/moved": redirect("/json"), "/slow": lambda _: str(released.wait(60))}
    server = serve(routes | {"/json": Page('{"a":1}', headers={"X-Two": "1", "x-two": "2"})})
    script = f"const BASE = '{server.url}';{LIKE_THE_WEB}"
    assert llmbox.run(script, **HTTP).output == in_node(script)
    released.set()


def test_requests_overlap_up_to_the_limit_on_pooled_connections(serve):
    together, lock, load = threading.Barrier(host.AT_ONCE), threading.Lock(), [0]

    def meet(request):
        with lock:
            load.append(load[-1] + 1)
        together.wait(30)
        with lock:
            load.append(load[-1] - 1)
        return request.path

    server, count = serve({"/": meet}), host.AT_ONCE * 15
    one = f"(_, n) => fetch('{server.url}/?' + n).then(r => r.text())"
    found = value(f"Promise.all(Array.from({{ length: {count} }}, {one}))", **HTTP)
    assert found == [f"/?{n}" for n in range(count)]
    assert max(load) == host.AT_ONCE
    assert len({each.client_port for each in server.requests}) <= 2 * host.AT_ONCE


def test_a_script_waits_for_a_fetch_and_fails_if_nothing_handles_its_failure(serve):
    url = serve({"/": "late", "/sync": "first"}).url
    script = f"fetch('{url}').then(r => r.text()).then(console.log); http.get('{url}/sync')"
    assert llmbox.run(script, **HTTP).output == "first\nlate\n"
    assert "fetch failed" in failure("void fetch('ftp://x.test')", **HTTP)


def test_link_headers_page_through_a_collection(serve):
    def page(request):
        number = int(request.path.partition("=")[2] or 1)
        link = {"Link": f'</items?page={number + 1}>; rel="next"'} if number < 3 else {}
        return Page(json.dumps([number]), headers=link)

    script = f"""const all = [];
        for (let url = new URL("{serve({"/items": page}).url}/items"); url; ) {{
          const response = await fetch(url);
          all.push(...await response.json());
          const next = /<([^>]+)>; rel="next"/.exec(response.headers.get("link"));
          url = next && new URL(next[1], url);
        }}
        all"""
    assert llmbox.run(script, **HTTP).output == "[ 1, 2, 3 ]\n"


def test_an_archive_and_a_legacy_charset_are_within_reach(serve):
    legacy = Page(
        "日本".encode("shift_jis"), headers={"Content-Type": "text/csv; charset=Shift_JIS"}
    )
    url = serve({"/a.gz": Page(gzip.compress(b"unpacked")), "/legacy": legacy}).url
    unpack = f"`${{require('zlib').gunzipSync(await (await fetch('{url}/a.gz')).arrayBuffer())}}`"
    assert outcomes(unpack, f"(await fetch('{url}/legacy')).text()", **HTTP) == ["unpacked", "日本"]
    assert "arrayBuffer" in llmbox.run(f"void http.get('{url}/a.gz')", **HTTP).stderr


@pytest.mark.parametrize("status", [429, 502, 503, 504])
@pytest.mark.parametrize("wait", ["0", formatdate(0, usegmt=True)])
def test_only_get_and_head_are_retried(serve, status, wait):
    server = serve({})
    busy = Page(status=status, headers={"Retry-After": wait})
    server.routes["/"] = lambda request: "ok" if len(server.requests) % 3 == 0 else busy
    one = f"method => fetch('{server.url}', {{ method }}).then(r => r.status)"
    found = value(f"Array.fromAsync(['GET', 'HEAD', 'POST', 'PUT'], {one})", **HTTP)
    assert (found, len(server.requests)) == ([200, 200, status, status], 8)


def test_retries_stay_within_the_scripts_time_and_a_number(serve):
    waits = {f"/{wait}": Page(status=429, headers={"Retry-After": wait}) for wait in ("600", "0")}
    server = serve(waits)
    assert (
        outcomes(*(f"(await fetch('{server.url}{p}')).status" for p in waits), **HTTP) == [429] * 2
    )
    assert len(server.requests) == 2 + client.MAX_RETRIES


def test_a_get_is_sent_again_if_its_connection_was_dropped(serve):
    def drop_every_other(_):
        if len(server.requests) % 2:
            raise ConnectionAbortedError
        return "ok"

    server = serve({"/": drop_every_other})
    calls = [f"http.get('{server.url}')", f"http.post('{server.url}', 'once')"]
    assert outcomes(*calls, **HTTP) == ["ok", "EPROTO"]
    assert [each.method for each in server.requests] == ["GET", "GET", "POST"]


def test_long_integers_survive_both_ways(serve):
    server = serve({"/": '{"id": 9007199254740993}'})
    script = f"""const data = await (await fetch('{server.url}')).json();
        http.post('{server.url}', data); `${{data.id}}`"""
    assert llmbox.run(script, **HTTP).output == "9007199254740993\n"
    assert server.requests[1].body == b'{"id":9007199254740993}'


@needs_node
def test_blobs_forms_and_streams_behave_as_nodes_do(serve):
    def parts(request):
        head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
        found = email.message_from_bytes(head + request.body).get_payload()
        return repr([(x.get_filename(), x.get_content_type(), x.get_payload()) for x in found])

    server = serve({"/form": parts, "/a.gz": Page(gzip.compress("é,1\n".encode()))})
    script = f"const BASE = '{server.url}';{BLOBS_AND_STREAMS}"
    assert llmbox.run(script, **HTTP).output == in_node(script)


@pytest.mark.parametrize(
    ("name", "advice"), [("DOMParser", "http.data"), ("WebSocket", "fetch"), ("Blob", "--http")]
)
def test_a_missing_global_says_what_to_use(name, advice):
    assert advice in failure(f"new {name}()")


def test_cookies_and_netrc_are_never_used(serve, monkeypatch, tmp_path):
    tree({".netrc": "machine 127.0.0.1 login me password mine"})
    monkeypatch.setenv("HOME", str(tmp_path))
    server = serve({"/": Page(headers={"Set-Cookie": "a=1"})})
    llmbox.run(f"await fetch('{server.url}'); http.get('{server.url}')", **HTTP)
    assert not {"cookie", "authorization"} & set(server.requests[1].headers)


@pytest.mark.parametrize("http", [False, True])
def test_allow_host_holds_at_every_redirect_with_or_without_http(serve, http):
    other = serve({"/": "other"})
    first = serve({"/": "first", "/away": redirect(other.url)})
    options = {"http": http, "allow_hosts": [first.host]}
    assert value(f"http.get('{first.url}')", **options) == "first"
    assert f"--allow-host {other.host}" in failure(f"await fetch('{first.url}/away')", **options)
    assert other.requests == []


def test_public_refuses_a_name_that_leads_to_loopback(serve):
    server = serve({"/": "private"})
    script = f"http.get('http://localhost:{server.server_port}')"
    assert (outcomes(script, allow_hosts=["@public"]), server.requests) == (["EACCES"], [])


def test_a_mount_with_open_http_gets_one_caution():
    grants = (["--http"], ["--http", "--allow-host", "x.test"], [])
    said = [exits(0, "run", "-e", "1", "--mount", ".", *each).stderr for each in grants]
    assert [each.count("--allow-host") for each in said] == [1, 0, 0]
