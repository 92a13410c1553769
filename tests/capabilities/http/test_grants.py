"""Methods, paths, and the hosts that the person is asked about."""

import pytest
from commands import exits, saved_arguments, saved_command
from driving import block, failure, outcomes, tree
from pseudo_terminal import Terminal
from web import redirect

from llmbox.capabilities.http.consent import hosts_in


def send(method, url, more=""):
    return f"await fetch('{url}', {{method: '{method}', {more}}}).then((r) => r.status)"


def test_a_token_for_reading_lets_nothing_else_through(serve):
    api = serve({"/a": "ok"})
    calls = [
        send("GET", f"{api.url}/a"),
        send("DELETE", f"{api.url}/a"),
        send("POST", f"{api.url}/a"),
        send("GET", f"{api.url}/a", "headers: {'X-HTTP-Method-Override': 'DELETE'}"),
        send("GET", f"{api.url}/a?_method=put"),
    ]
    grants = {"http": True, "secrets": {f"TOKEN@{api.host}:ro": "made-up-1"}}
    assert outcomes(*calls, **grants) == [200, *["EACCES"] * 4]
    assert len(api.requests) == 1
    assert f"--secret TOKEN@{api.host}:rw would allow it" in failure(calls[1], **grants)


def test_a_redirect_cannot_take_a_post_out_of_its_path(serve):
    api = serve({"/search": redirect("/delete", 307), "/delete": "gone"})
    hosts = [f"{api.host}:ro", f"{api.host}/search"]
    refusal = failure(send("POST", f"{api.url}/search"), allow_hosts=hosts)
    assert f"--allow-host {api.host}/delete or --allow-host {api.host} would allow it" in refusal
    assert [each.path for each in api.requests] == ["/search"]


def test_the_prompt_says_what_is_allowed():
    hosts = ["--allow-host", "es:9200:ro", "--allow-host", "es:9200/logs/_search"]
    prompt = exits(0, "?", "--show-prompt", "--provider", "anthropic", *hosts).stdout
    assert "es:9200 (GET), es:9200/logs/_search (GET and POST)" in prompt


@pytest.mark.slow
@pytest.mark.parametrize(
    ("granted", "used", "saved"),
    [
        ([":rw"], ["GET /a"], [":ro"]),
        ([":rw"], ["GET /a", "POST /b"], [""]),
        ([":ro", "/s"], ["POST /s/1"], ["/s"]),
        ([":ro", "/s:rw"], ["GET /a", "POST /s"], [":ro", "/s"]),
        ([":rw", "/admin:ro"], ["PUT /a"], [":rw", "/admin:ro"]),
    ],
)
def test_a_saved_job_gets_the_least_that_it_used(llm, serve, granted, used, saved):
    api = serve({})
    llm(block(";".join(send(x.split()[0], api.url + x.split()[1]) for x in used)), "Done.")
    flags = [word for each in granted for word in ("--allow-host", api.host + each)]
    exits(0, "go", "--provider", "anthropic", "--save", "job.js", *flags)
    assert saved_command().split(" --allow-host ")[1:] == [api.host + each for each in saved]
    exits(0, *saved_arguments())


def test_a_saved_jobs_secret_is_narrowed_too(llm, serve, monkeypatch):
    monkeypatch.setenv("TOKEN", "made-up-1")
    api = serve({"/": "ok"})
    llm(block(f"http.get('{api.url}', {{key: env.get('TOKEN')}})"), "Done.")
    exits(0, "go", "--provider", "anthropic", "--save", "job.js", f"--secret=TOKEN@{api.host}:rw")
    assert f"--secret TOKEN@{api.host}:ro" in saved_command()
    exits(0, *saved_arguments())


def twice(*servers):
    urls = [each.url for each in servers] * 2
    return block(f"(await Promise.allSettled({urls}.map((x) => fetch(x)))).map((x) => x.status)")


def test_on_a_terminal_the_person_is_asked_once_about_each_host_that_they_did_not_name(llm, serve):
    tree({"a.txt": "private"})
    named, liked, disliked = (serve({"/": "ok"}) for _ in range(3))
    llm(twice(named, liked), twice(liked, disliked), twice(disliked), "Done.")
    with Terminal(f"see {named.url}/.", "--http", "--mount=.", "--provider=gemini") as terminal:
        terminal.expect(f"contact {liked.host}")
        terminal.expect("Allow requests to it?")
        assert liked.requests == []
        terminal.type("y")
        terminal.expect("Allow requests to it?", times=2)
        terminal.type("n")
        assert terminal.finish() == 0
    assert [len(each.requests) for each in (named, liked, disliked)] == [2, 4, 0]


@pytest.mark.parametrize("flags", [["--mount=.", "--yes"], []])
def test_nobody_is_asked_with_yes_or_if_there_is_nothing_to_send(llm, serve, flags):
    api = serve({"/": "ok"})
    llm(twice(api), "Done.")
    with Terminal("go", "--http", "--provider=gemini", *flags) as terminal:
        assert terminal.finish() == 0
    assert len(api.requests) == 2


def test_off_a_terminal_it_goes_ahead(llm, serve):
    api = serve({"/": "ok"})
    llm(twice(api), "Done.")
    exits(0, "go", "--http", "--mount=.", "--provider=gemini")
    assert len(api.requests) == 2


def test_a_host_is_named_only_as_a_whole_word():
    named = {*hosts_in("Is https://me:pw@WWW.Example.com/a or (db:8123) up? Mail ann@corp.test.")}
    assert {("example.com", None), ("db", 8123)} <= named
    assert not {("db", None), ("corp.test", None), ("ample.com", None), ("me", None)} & named
