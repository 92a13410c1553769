import gzip
import html
import json
from base64 import b64encode
from ipaddress import ip_address
from urllib.parse import parse_qs, quote

import pytest
from driving import block, failure, home, outcomes, tree, value
from web import Page, redirect

import llmbox
from llmbox.capabilities.http import client
from llmbox.capabilities.http.messages import Request
from llmbox.capabilities.http.reach import HostRefusal, Target
from llmbox.capabilities.http.secrets import SecretKeeper
from llmbox.config.variables import Secret
from llmbox.sandbox.process import WorkerProcess

REAL = "hunter2/0123+456789"
BEARER = "{ Authorization: 'Bearer ' + env.get('TOKEN') }"
BASIC = "{ Authorization: 'Basic ' + btoa('me:' + env.get('TOKEN')) }"


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TOKEN", REAL)


def test_the_host_gets_the_real_value_as_a_bearer_token_a_key_or_basic_auth(serve):
    server = serve({"/": "ok"})
    headers = [BEARER, "{ 'X-Key': process.env.TOKEN }", BASIC]
    calls = [f"http.get('{server.url}', {each})" for each in headers]
    calls.append(f"http.get(`http://me:${{env.get('TOKEN')}}@{server.host}`)")
    assert outcomes(*calls, secrets=[f"TOKEN@{server.host}"]) == ["ok"] * 4
    basic = "Basic " + b64encode(f"me:{REAL}".encode()).decode()
    sent = [each.headers.get("authorization") or each.headers["x-key"] for each in server.requests]
    assert sent == [f"Bearer {REAL}", REAL, basic, basic]


def test_the_real_value_reaches_neither_the_worker_nor_the_model(serve, llm, monkeypatch):
    def echo(request):
        sent = request.headers["authorization"]
        body = f"{sent} {quote(sent, safe='')} {json.dumps(sent).replace('/', chr(92) + '/')}"
        return Page(body, 401, {"X-Echo": sent})

    to_worker, send = [], WorkerProcess.send

    def recording(self, header, body=b""):
        to_worker.append(f"{header} {bytes(body)}")
        return send(self, header, body)

    monkeypatch.setattr(WorkerProcess, "send", recording)
    monkeypatch.setenv("DSN", f"db://me:{REAL}@db")
    tree({"notes.txt": f"the token is {REAL}"})
    server = serve({"/": echo})
    script = f"""for (const headers of [{BEARER}, {BASIC}]) {{
          const response = await fetch("{server.url}", {{ headers }});
          console.log(response.headers, await response.text(), process.env);
        }}
        http.get("{server.url}", {BEARER})"""
    model = llm(block(script), "Done.")
    options = {"secrets": [f"TOKEN@{server.host}"], "env": ["TOKEN", "DSN"], "mounts": ["."]}
    result = llmbox.ask("see notes.txt", **options)
    assert "HTTP 401" in result.rounds[0].error
    assert any("b'Bearer llmbox-secret-TOKEN-placeholder " in each for each in to_worker)
    assert "the token is llmbox-secret-" in model.requests[0].texts[0]
    seen = f"{to_worker} {[each.body for each in model.requests]}"
    assert "hunter2" not in seen
    assert b64encode(f"me:{REAL}".encode()).decode() not in seen


def in_go_json(text):
    escaped = json.dumps(text)[1:-1]
    return escaped.translate({ord(each): f"\\u{ord(each):04x}" for each in "&<>=+"})


ECHOES = {
    "Go's JSON": in_go_json,
    "JSON in JSON": lambda text: in_go_json(in_go_json(text).replace("/", "\\/")),
    "HTML": html.escape,
    "HTML twice": lambda text: html.escape(html.escape(text)),
    "HTML in JSON": lambda text: in_go_json(html.escape(text)),
    "JSON in HTML": lambda text: html.escape(json.dumps(text)[1:-1]),
    "numbered entities": lambda text: "".join(f"&#{ord(each):03};" for each in text),
    "a form": lambda text: quote(text, safe=" ").replace(" ", "+").replace("%2F", "%2f"),
    "a URL in a URL": lambda text: quote(quote(text)),
    "Python's bytes": lambda text: repr(text.encode())[2:-1],
}


@pytest.mark.parametrize("spell", ECHOES.values(), ids=ECHOES)
def test_an_escaped_echo_reaches_the_script_as_the_placeholder(serve, monkeypatch, spell):
    def echo(request):
        sent = request.headers["authorization"].encode("latin-1").decode().split(" ", 1)[1]
        return Page(f"({spell(sent)})", headers={"X-Echo": spell(sent).encode().decode("latin-1")})

    monkeypatch.setenv("TOKEN", "a&b<c>\"d'/e\\f g+é😀???")
    server = serve({"/": echo})
    both = "async r => [r.headers.get('x-echo'), await r.text()]"
    calls = [f"fetch('{server.url}', {{ headers: {e} }}).then({both})" for e in (BEARER, BASIC)]
    # Backwards, or the masking of output would hide that the script had the value.
    calls = [f"{each}.then(texts => [...texts.join(' ')].reverse().join(''))" for each in calls]
    seen = [each[::-1] for each in outcomes(*calls, secrets=[f"TOKEN@{server.host}"])]
    mark = "llmbox-secret-TOKEN-placeholder"
    basic = b64encode(f"me:{mark}".encode()).decode()
    assert seen == [f"{mark} ({mark})", f"{basic} ({basic})"]


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16-le", "utf-16-be"])
def test_the_rest_of_a_body_keeps_its_bytes(encoding):
    secret = Secret("TOKEN", "x.test", "pässword")
    before, after = (
        bytes(range(256)) + f"({each})".encode(encoding)
        for each in (secret.value, secret.placeholder)
    )
    assert SecretKeeper([secret]).scrub(before) == after


@pytest.mark.parametrize(
    "call",
    [f"get(URL, {BEARER})", f"get(URL, {BASIC})", "get(URL + '?k=' + env.get('TOKEN'))",
     "post(URL, { k: env.get('TOKEN') })"],
)  # fmt: skip
def test_a_placeholder_for_another_host_is_refused_with_the_reason(serve, call):
    own, other = serve({}), serve({"/": "ok"})
    script = "http." + call.replace("URL", f"'{other.url}/'")
    message = failure(script, http=True, secrets=[f"TOKEN@{own.host}"])
    assert f"TOKEN is a secret for {own.host} only" in message
    assert other.requests == []


def test_a_placeholder_outside_a_header_is_refused_even_for_its_host(serve):
    server = serve({"/": "ok"})
    script = f"http.post('{server.url}', env.get('TOKEN'))"
    assert "only in a header" in failure(script, secrets=[f"TOKEN@{server.host}"])
    assert server.requests == []


def test_a_redirect_needs_its_own_grant_and_gets_no_key(serve):
    second = serve({"/": "second"})
    first = serve({"/": redirect(second.url), "/leak": redirect(f"{second.url}/?k={quote(REAL)}")})
    script, secrets = f"http.get('{first.url}', {BEARER})", [f"TOKEN@{first.host}"]
    assert "--allow-host" in failure(script, secrets=secrets)
    assert value(script, secrets=secrets, allow_hosts=[second.host]) == "second"
    assert outcomes(f"http.get('{first.url}/leak')", secrets=secrets, http=True) == ["EACCES"]
    [request] = second.requests
    assert "authorization" not in request.headers


def test_a_secret_crosses_the_internet_unencrypted_only_if_its_port_was_named():
    def fill(host, url):
        secret = Secret("TOKEN", host, REAL)
        public = [ip_address("93.184.215.14")]
        request = Request("GET", Target.parse(url), {"k": secret.placeholder})
        return SecretKeeper([secret]).fill(request, public).headers["k"]

    assert fill("x.test", "https://x.test") == fill("x.test:80", "http://x.test") == REAL
    with pytest.raises(HostRefusal, match="unencrypted"):
        fill("x.test", "http://x.test")


@pytest.mark.parametrize(
    "spec", ["TOKEN", f"TOKEN={REAL}@x.test", "UNSET@x.test", "TOKEN@@public", "TOKEN@x:wr"]
)
def test_a_bad_secret_is_a_usage_error_that_does_not_repeat_the_value(spec):
    with pytest.raises(llmbox.UsageError, match="--secret") as caught:
        llmbox.run("1", secrets=[spec])
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("step", [1, 7, 50])
def test_a_body_is_scrubbed_alike_wherever_its_steps_end(monkeypatch, serve, step):
    monkeypatch.setattr(client, "STEP", step)
    spellings = [REAL, quote(REAL, safe=""), "".join(f"\\u{ord(each):04x}" for each in REAL)]
    api = serve({"/": " hunter2 ".join(spellings * 3)})
    script = f"http.get('{api.url}').replaceAll(env.get('TOKEN'), '*')"
    assert value(script, secrets=[f"TOKEN@{api.host}"]) == " hunter2 ".join("*" * 9)


def test_values_given_in_python_are_used_and_not_the_processs_own(serve, monkeypatch):
    first, second = serve({"/": "ok"}), serve({"/": "ok"})
    monkeypatch.setenv("REGION", "the process's")
    given = {f"TOKEN@{first.host}": "anns-token-1", f"TOKEN@{second.host}": "bobs-token-2"}
    calls = [f"http.get('{each.url}', {BEARER})" for each in (first, second)]
    found = outcomes(*calls, "env.get('REGION')", secrets=given, env={"REGION": "ann's"})
    assert found == ["ok", "ok", "ann's"]
    sent = [each.requests[0].headers["authorization"] for each in (first, second)]
    assert sent == ["Bearer anns-token-1", "Bearer bobs-token-2"]


@pytest.mark.parametrize(
    "options",
    [{"secrets": {"TOKEN@a": None}}, {"secrets": {"TOKEN@a": ""}}, {"env": {"TOKEN": None}},
     {"mounts": {".": "rw"}}],
)  # fmt: skip
def test_a_value_that_cannot_be_used_is_an_error_and_is_not_dropped(options):
    with pytest.raises(llmbox.UsageError):
        llmbox.run("1", **options)


@pytest.mark.parametrize("weak", ["admin", "postgres", "12345678"])
def test_a_secret_that_could_be_data_does_not_rewrite_data(serve, monkeypatch, weak):
    server = serve({"/": f"ann,{weak}", "/echo": lambda request: request.headers["authorization"]})
    monkeypatch.setenv("TOKEN", weak)
    monkeypatch.setenv("ROLE", weak)
    calls = [f"http.get('{server.url}')", "env.get('ROLE')"]
    calls += [
        f"http.get('{server.url}/echo', {x}) === ({x}).Authorization" for x in (BASIC, BEARER)
    ]
    found = outcomes(*calls, secrets=[f"TOKEN@{server.host}"], env=["ROLE"])
    assert found == [f"ann,{weak}", weak, True, True]


def test_a_secret_fills_a_field_of_a_query_or_a_form_and_is_kept_nowhere(serve):
    api = serve({"/": "ok"})
    script = f"""const key = env.get("TOKEN"), form = new FormData();
        form.append("secret", key);
        http.get(`{api.url}/?a=1&api_key=${{key}}&b=2`);
        http.post("{api.url}", new URLSearchParams({{grant_type: "x", client_secret: key}}));
        await fetch("{api.url}", {{method: "POST", body: form}}); 1"""
    result = llmbox.run(script, secrets=[f"TOKEN@{api.host}"])
    query, form, parts = api.requests
    assert parse_qs(query.path[2:]) == {"a": ["1"], "api_key": [REAL], "b": ["2"]}
    assert parse_qs(form.body.decode())["client_secret"] == [REAL]
    assert f"\r\n\r\n{REAL}\r\n".encode() in parts.body
    kept = b"".join(each.read_bytes() for each in home().rglob("*") if each.is_file())
    assert b"api_key" in kept
    assert b"hunter2" not in kept + repr(result).encode()


@pytest.mark.parametrize("real", [REAL, "abc123"])
def test_a_secret_in_a_field_does_not_follow_a_redirect_to_another_origin(serve, real):
    other = serve({"/": "other"})
    api = serve({"/": lambda request: redirect(other.url + request.path, 307)})
    calls = [
        f"http.get(`{api.url}/?key=${{env.get('TOKEN')}}`)",
        f"http.post('{api.url}', new URLSearchParams({{key: env.get('TOKEN')}}))",
    ]
    assert outcomes(*calls, secrets={"TOKEN@127.0.0.1": real}) == ["EACCES"] * 2
    assert (len(api.requests), other.requests) == (2, [])


def test_a_secret_amid_other_text_is_refused(serve):
    api = serve({"/": "ok"})
    script = f"http.get(`{api.url}/?query=select hex('${{env.get('TOKEN')}}')`)"
    assert "the whole value of a field" in failure(script, secrets=[f"TOKEN@{api.host}"])
    assert api.requests == []


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_readers_never_give_a_secret(serve, pack):
    api = serve({"/": Page(pack(f"id,token\n1,{REAL}\n".encode()))})
    readers = [f"[...http.lines('{api.url}')][1].slice(2)", f"[...http.rows('{api.url}')][0].token"]
    calls = (f"{each} === env.get('TOKEN')" for each in readers)
    assert outcomes(*calls, secrets=[f"TOKEN@{api.host}:ro"]) == [True, True]
