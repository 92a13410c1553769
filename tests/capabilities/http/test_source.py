"""Responses, through the readers."""

import gzip
import itertools
import json
import resource
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from driving import cli, failure, outcomes, tree, value
from packing import workbook, zipped
from web import Page, redirect

import llmbox
from llmbox.capabilities.http import host, source

HTTP = {"allow_hosts": ["127.0.0.1"]}
CSV = 'code,name\nATL,"Atlanta, GA"\nZRH,"Zürich\nKloten"\n'
ROWS = [{"code": "ATL", "name": "Atlanta, GA"}, {"code": "ZRH", "name": "Zürich\nKloten"}]
LOG = "2026-03-02T14:00:00Z INFO up\n2026-03-02T14:00:05Z ERROR down\n  at main (a.js:1)\n"


def page_number(request):
    return int(parse_qs(urlsplit(request.path).query).get("page", ["1"])[0])


def linked(body, last):
    def respond(request):
        number = page_number(request)
        link = f'</?page=1>; rel="first", <?page={number + 1}>; rel="next"'
        return Page(body(number), headers={"Link": link} if number < last else {})

    return respond


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        Page(CSV),
        Page(gzip.compress(CSV.encode())),
        Page(gzip.compress(CSV.encode()), headers={"Content-Encoding": "gzip"}),
        Page(CSV.encode("cp1252"), headers={"Content-Type": "text/csv; charset=ISO-8859-1"}),
        Page(CSV.encode("utf-16"), headers={"Content-Type": "text/csv; charset=utf-16"}),
        Page(zipped({"a.csv": CSV}), headers={"Content-Type": "x/y; charset=ISO-8859-1"}),
        Page(workbook(Sheet=[["code", "name"], *([*each.values()] for each in ROWS)])),
        Page(json.dumps({"data": ROWS})),
    ],
    ids=itertools.count(),
)
def test_a_response_gives_the_rows_that_a_file_would(serve, page):
    url = f"{serve({'/export': page}).url}/export?as=x"
    calls = [f"[...http.rows('{url}')]", f"""http.sql("from '{url}'")"""]
    assert outcomes(*calls, **HTTP) == [ROWS, ROWS]


def test_parquet_and_the_members_of_an_archive(serve):
    llmbox.run(f"fs.writeRows('a.parquet', {ROWS})", mounts=[".:rw"])
    archive = zipped({"in/a.csv": CSV, "b.log": LOG})
    url = serve({"/a": Page(Path("a.parquet").read_bytes()), "/all.zip": Page(archive)}).url
    calls = [
        f"""http.sql("from '{url}/a'")""",
        f"[...http.rows('{url}/all.zip/in/*.csv')]",
        f"[...http.logs('{url}/all.zip/b.log')].map((each) => each.path)",
    ]
    assert outcomes(*calls, **HTTP) == [ROWS, ROWS, [f"{url}/all.zip/b.log"] * 2]


def test_logs_patterns_and_sql_each_make_one_request(serve):
    server = serve({"/app.log": LOG})
    url = f"{server.url}/app.log?tail=9"
    calls = [
        f"[...http.logs('{url}', {{level: 'error'}})].map((x) => [x.path, x.line, x.pattern])",
        f"http.patterns('{url}').length",
        f"""http.sql("select count(*) n from '{url}' where level = 'error'")""",
        f"http.compare('{url}').length",
    ]
    assert outcomes(*calls, **HTTP) == [[[url, 2, "down"]], 2, [{"n": 1}], 0]
    assert len(server.requests) == 4


def test_each_call_sees_fresh_data_and_its_own_request(serve):
    numbers = itertools.count(1)
    server = serve({"/": lambda x: f"n,body\n{next(numbers)},{x.body.decode()}\n"})
    script = f"""(() => {{
        const [a, b] = ["a", "b"].map((body) => http.rows("{server.url}", {{body}}));
        const sums = [1, 2, 3].map(() => http.sql("select n from '{server.url}'")[0].n);
        const own = http.sql("select body from '{server.url}'", {{body: "c", headers: {{k: "v"}}}});
        return [sums, [...b][0].body, [...a][0].body, own[0].body] }})()"""
    assert value(script, **HTTP) == [[1, 2, 3], "b", "a", "c"]
    assert server.requests[3].headers["k"] == "v"


def test_a_url_joins_a_file_only_if_its_host_was_granted(serve):
    tree({"orders.csv": "currency,amount\nEUR,2\n"})
    server = serve({"/rates.json": '[{"currency": "EUR", "rate": 3}]'})
    query = (
        f"select amount * rate x from 'orders.csv' join '{server.url}/rates.json' using (currency)"
    )
    assert value(f'fs.sql("{query}")', mounts=["."], **HTTP) == [{"x": 6}]
    for grants in ({}, {"allow_hosts": ["other.test"]}):
        refusal = failure(f'fs.sql("{query}")', mounts=["."], **grants)
        assert f"--allow-host {server.host}:ro would allow it" in refusal
    assert len(server.requests) == 1


def test_a_failure_is_never_taken_for_data(serve):
    cut_short = Page(iter([CSV.encode()]), headers={"Content-Length": "9999"})
    routes = {
        "/denied": Page("a,b\n1,2", 403),
        "/cut": cut_short,
        "/away": redirect("http://a.test"),
    }
    url = serve(routes | {"/login": "<html><body>Sign in</body></html>"}).url
    calls = (f"[...http.rows('{url}{path}')]" for path in [*routes, "/login"])
    assert outcomes(*calls, **HTTP) == ["EHTTP", "EPROTO", "EACCES", "EINVAL"]
    assert "HTTP 403" in failure(f"http.data('{url}/denied')", **HTTP)


def test_a_response_streams_to_a_stated_limit(serve, monkeypatch):
    monkeypatch.setattr(host, "MAX_WHOLE_MB", 1)
    routes = {
        "/endless": lambda _: Page(itertools.repeat(b"line\n" * 10_000)),
        "/long": Page(b"line\n" * 8_000_000),
        "/huge": Page(iter([b"x"]), headers={"Content-Length": str(1 << 50)}),
    }
    url = serve(routes).url
    calls = [
        f"[...http.lines('{url}/endless').take(2)]",
        f"http.lines('{url}/long').reduce((n) => n + 1, 0)",
        f"[...http.lines('{url}/huge')]",
    ]
    assert outcomes(*calls, **HTTP) == [["line"] * 2, 8_000_000, "EFBIG"]
    assert "http.lines" in failure(f"http.get('{url}/long')", **HTTP)


def test_links_are_followed_to_the_last_page_with_the_same_headers(serve):
    body = lambda n: json.dumps({"total": 4, "items": [{"n": n}] * 2 * (n < 3)})  # noqa: E731
    server = serve({"/": linked(body, 3)})
    result = llmbox.run(
        f"[...http.rows('{server.url}', {{headers: {{k: 'v'}}}})].map((x) => x.n)", **HTTP
    )
    assert result.stdout == "[ 1, 1, 2, 2 ]\n"
    assert "Warning" not in result.stderr
    assert [each.headers["k"] for each in server.requests] == ["v"] * 3
    assert len(result.receipt.requests) == 3


@pytest.mark.slow
@pytest.mark.unforked
def test_more_pages_of_a_log_than_there_are_descriptors(serve):
    server = serve({"/": linked(lambda _: LOG, 300)})
    few = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))  # noqa: E731
    done = cli("run", "-e", f"[...http.logs('{server.url}')].length", "--http", preexec_fn=few)
    assert (done.stdout, len(server.requests)) == ("600\n", 300), done.stderr


def test_pages_that_are_not_followed_are_never_left_out_in_silence(serve, monkeypatch):
    monkeypatch.setattr(source, "MAX_PAGES", 5)
    other = serve({"/": "[]"})
    routes = {
        "/endless": linked(lambda _: '[{"a": 1}]', 99),
        "/away": Page('[{"a": 1}]', headers={"Link": f'<{other.url}>; rel="next"'}),
        "/circle": Page('[{"a": 1}]', headers={"Link": "</circle>; rel=next"}),
    }
    url = serve(routes).url
    assert "over 5 pages" in failure(f"[...http.rows('{url}/endless')]", **HTTP)
    assert "another origin" in llmbox.run(f"[...http.rows('{url}/away')]", **HTTP).stderr
    assert "read already" in llmbox.run(f"[...http.rows('{url}/circle')]", **HTTP).stderr
    assert "Link header" in llmbox.run(f"http.data('{url}/endless')", **HTTP).stderr
    assert other.requests == []


ITEMS = [{"id": 1}, {"id": 2}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("document", "said"),
    [
        ({"data": ITEMS, "has_more": True}, "has_more: true"),
        ({"items": ITEMS, "nextPageToken": "abc"}, 'nextPageToken: "abc"'),
        ({"members": ITEMS, "response_metadata": {"next_cursor": "x1"}}, "next_cursor"),
        ({"value": ITEMS, "@odata.nextLink": "https://a.test/2"}, "nextLink"),
        ({"count": 97, "next": "/2", "results": ITEMS}, "2 of 97 records"),
        ({"_shards": {"total": 5}, "hits": {"total": {"value": 30}, "hits": ITEMS}}, "2 of 30"),
        ({"data": ITEMS, "meta": {"page": 1, "total_pages": 3}}, "total_pages: 3"),
        ({"data": ITEMS, "has_more": False, "cursor": "abc"}, None),
        ({"count": 2, "next": None, "results": ITEMS}, None),
        ({"_shards": {"total": 5}, "hits": {"total": {"value": 2}, "hits": ITEMS}}, None),
        ({"id": 7, "total": 5000, "items": ITEMS}, None),
    ],
)
def test_a_page_that_says_there_is_more_gets_a_warning(serve, document, said):
    url = serve({"/": json.dumps(document)}).url
    for script in (f"[...http.rows('{url}')].length", f"""http.sql("from '{url}'").length"""):
        result = llmbox.run(script, **HTTP)
        assert result.stdout == "2\n"
        assert ("more pages" in result.stderr) == bool(said)
        assert (said or "") in result.stderr


def test_a_script_that_reads_every_page_by_itself_gets_no_warning(serve):
    pages = {"/": "c2", "/?c=c2": "c3", "/?c=c3": None}
    url = serve({"/": lambda x: json.dumps({"items": ITEMS, "next_cursor": pages[x.path]})}).url
    script = f"""let page = http.data('{url}');
        while (page.next_cursor) page = http.data(`{url}/?c=${{page.next_cursor}}`); 1"""
    assert llmbox.run(script, **HTTP).output == "1\n"


def test_data_goes_by_the_content_and_its_type(serve):
    def typed(body, kind):
        return Page(body, headers={"Content-Type": kind})

    xml = '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>'.encode("latin-1")
    routes = {
        "/yaml": typed("a: 1", "application/x-yaml"),
        "/list": typed("[1]", "text/plain"),
        "/php": typed('{"a": 1}', "text/html"),
        "/xml": typed(xml, "application/atom+xml; charset=ISO-8859-1"),
        "/old": redirect("/docs/new"),
    }
    url = serve(routes | {"/docs/new": typed('<a href="b">B</a>', "text/html")}).url
    page = {"title": None, "text": "B", "links": [{"text": "B", "url": f"{url}/docs/b"}]}
    calls = (f"http.data('{url}{path}')" for path in routes)
    assert outcomes(*calls, **HTTP) == [{"a": 1}, [1], {"a": 1}, {"a": "é"}, page]


def test_a_readers_post_is_an_effect(serve):
    server = serve({"/": CSV})
    result = llmbox.run(f"[...http.rows('{server.url}', {{body: {{q: 1}}}})]", dry_run=True, **HTTP)
    assert (server.requests, len(result.receipt.skipped)) == ([], 1)


@pytest.mark.parametrize(
    ("link", "count"),
    [
        ('<?page=2&f=a;b>; rel="next"', 2),
        ('<?page=1>; rel=prev, <?page=2>; title="a=b, c"; Rel="next last"', 2),
        ('<?page=2>; rel="next"; results="false"', 1),
    ],
)
def test_a_link_is_read_as_its_standard_has_it(serve, link, count):
    def respond(request):
        return Page("n\n1\n", headers={"Link": link} if page_number(request) == 1 else {})

    server = serve(SimpleNamespace(get=lambda *_: respond))
    assert value(f"http.rows('{server.url}/').toArray().length", **HTTP) == count


@pytest.mark.parametrize(
    ("document", "headers"),
    [
        ({"items": [], "nextPageToken": "abc"}, {}),
        ({"tickets": ROWS, "after_cursor": "abc", "end_of_stream": False}, {}),
        ({"hydra:member": ROWS, "hydra:totalItems": 250}, {}),
        ({"jsonrpc": "2.0", "id": 1, "result": {"items": ROWS, "total": "250", "page": 1}}, {}),
        (ROWS, {"X-Total-Count": "250"}),
    ],
)
def test_a_page_that_is_fetched_whole_gets_the_warning_too(serve, document, headers):
    page = Page(json.dumps(document), headers={"Content-Type": "application/json", **headers})
    script = f"http.get('{serve({'/': page}).url}/').length"
    assert "has more pages than were read" in llmbox.run(script, **HTTP).stderr


def test_one_search_that_is_complete_does_not_speak_for_another(serve):
    def respond(request):
        asked = json.loads(request.body)
        is_first = asked["q"] == "a" and "cursor" not in asked
        return Page(json.dumps({"data": ROWS, "next_cursor": "abc" if is_first else None}))

    url = serve({"/": respond}).url
    search = f"for (const body of %s) http.data('{url}/', {{method: 'POST', body}})"
    assert "more pages" in llmbox.run(search % "[{q: 'a'}, {q: 'b'}]", **HTTP).stderr
    assert llmbox.run(search % "[{q: 'a'}, {q: 'a', cursor: 'abc'}]", **HTTP).stderr == ""


def test_an_empty_list_has_no_rows(serve):
    url = serve({"/": Page('{"items": [], "warnings": [{"text": "slow"}], "total": 0}')}).url
    calls = (
        f"http.rows('{url}/').toArray()",
        f"http.sql(`select count(*) n, sum(a) a from '{url}/'`)",
    )
    assert outcomes(*calls, **HTTP) == [[], [{"n": 0, "a": None}]]


def test_a_query_that_fails_after_its_first_rows_is_a_failure(serve):
    error = "Code: 241. DB::Exception: Memory limit exceeded. (version 23.8)\n"
    url = serve({"/": Page(CSV + error, headers={"X-ClickHouse-Query-Id": "1"})}).url
    assert "Memory limit" in failure(f"http.rows('{url}/').toArray()", **HTTP)


def test_a_secret_does_not_widen_a_narrow_grant(serve, monkeypatch):
    monkeypatch.setenv("TOKEN", "made-up-Zx81kQp0")
    url = serve({"/p": "ok", "/other": "ok"}).url
    grants = {"allow_hosts": ["127.0.0.1/p:ro"], "secrets": ["TOKEN@127.0.0.1"]}
    assert value(f"http.get('{url}/p')", **grants) == "ok"
    assert "--allow-host" in failure(f"http.post('{url}/other', 'x')", **grants)


def test_a_link_that_cannot_be_followed_does_not_fail_a_plain_request(serve):
    headers = {"Content-Type": "application/json", "Link": '<urn:page:2>; rel="next"'}
    assert value(f"http.get('{serve({'/': Page('[]', headers=headers)}).url}/')", **HTTP) == "[]"
