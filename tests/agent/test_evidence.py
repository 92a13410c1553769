"""Citations in an answer are checked against the files."""

import gzip
import json
import zipfile
from dataclasses import astuple

import pytest
from driving import block, cli, report, tree

import llmbox

HERE = {"mounts": ["logs"]}
READ = block("[...fs.lines(['**/*.log*', 'all.zip'])].join('\\n')")


@pytest.fixture(autouse=True)
def logs():
    frames = "at Cart.add(Cart.java:42)\nat f (/srv/app.js:10:5) db:5432\n"
    tree({"api/app.log": f"one\r\ntwo \x1b[2J\r\n{frames}", "my notes.log": "spaced"}, "logs")
    tree({"a/x.log": "a", "b/x.log": "b", "old.log.1.gz": gzip.compress(b"packed")}, "logs")
    tree({"unread.csv": "a", "main.py": "a", "Cart.java": "", ".env": "KEY=hunter2"}, "logs")
    with zipfile.ZipFile("logs/all.zip", "w") as archive:
        archive.writestr("node/in.log", "inside")


def evidence(llm, *answers, **options):
    server = llm(READ, *answers)
    result = llmbox.ask("why?", **HERE | options)
    return [*map(astuple, result.evidence)], result, server


@pytest.mark.slow
def test_each_way_of_citing_gives_the_real_line(llm):
    answer = "See `api/app.log:1`, (app.log:3-4), **logs/old.log.1.gz:1** and my notes.log:1."
    found, _, server = evidence(llm, f"{answer} Also all.zip/node/in.log:1, and api/app.log:1.")
    assert [(path, line, text[:6], ok) for path, line, text, ok in found] == [
        ("api/app.log", 1, "one", True),
        ("app.log", 3, "at Car", True),
        ("app.log", 4, "at f (", True),
        ("logs/old.log.1.gz", 1, "packed", True),
        ("my notes.log", 1, "spaced", True),
        ("all.zip/node/in.log", 1, "inside", True),
    ]
    assert len(server.requests) == 2


def test_addresses_clocks_and_frames_are_not_citations(llm):
    answer = """At 12:30 (2026-03-02T12:30:05Z) host:8080, db.internal:5432, 10.0.0.1:80 and
        http://a/b.log:80 failed in Cart.add(Cart.java:42), /srv/app.js:10:5 and lib/x.go:7.
        app.log:2026-03-02 is what grep printed. The ratio is 3:1, on redis:7.2."""
    assert evidence(llm, answer)[0] == []


def test_wrong_ones_go_back_once_and_use_no_round(llm):
    wrong = "app.log:99 app.log:0 unread.csv:1 nope.log:1 x.log:1 main.py:1 ../secret.log:1"
    found, result, server = evidence(llm, wrong, "app.log:1 app.log:99", max_rounds=1)
    told = server.requests[2].texts[-1]
    assert [each for each in wrong.split() if each not in told] == []
    assert "the file has 4 lines" in told
    assert (result.answer, len(result.rounds), len(server.requests)) == (
        "app.log:1 app.log:99",
        1,
        3,
    )
    assert found == [("app.log", 1, "one", True), ("app.log", 99, None, False)]


def test_if_the_correction_fails_the_first_answer_stands(llm):
    found, result, _ = evidence(llm, "app.log:99", block("1"), max_rounds=1)
    assert (result.answer, found) == ("app.log:99", [("app.log", 99, None, False)])


def test_the_lines_go_under_the_answer_on_stderr_and_into_json(llm):
    llm(READ, "app.log:2 app.log:9", "app.log:2 app.log:9", READ, "app.log:1")
    done = cli("why?", "--mount", "logs")
    assert (done.returncode, done.stdout) == (0, "app.log:2 app.log:9\n")
    assert "✓ app.log:2  two \\x1b[2J\n✗ app.log:9  (not confirmed" in done.stderr
    shown = report("why?", "--mount", "logs")["evidence"]
    assert shown == [{"path": "app.log", "line": 1, "text": "one", "ok": True}]


def test_what_an_earlier_turn_read_counts_and_so_does_stdin(llm):
    llm(READ, "Read.", "Yes.", "app.log:1", block("[...stdin.logs()]"), "stdin:2")
    with llmbox.Session(stdin="a\nb\n", **HERE) as session:
        answers = [session.ask("and?") for _ in range(4)]
    assert [[x.text for x in each.evidence] for each in answers] == [[], [], ["one"], ["b"]]


def test_a_secret_in_a_cited_line_is_masked(llm, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2hunter2")
    tree({"logs/a/x.log": "token hunter2hunter2"})
    assert evidence(llm, "a/x.log:1", env=["TOKEN"])[0][0][2] == "token [TOKEN masked]"


@pytest.mark.parametrize("length", [300, 3000])
def test_a_long_json_line_is_shown_by_its_level_message_and_error(llm, length):
    line = {"time": "2026-03-02T10:00:00Z", "agent": "x " * length, "level": "error"}
    line |= {"msg": "request failed", "tags": ["a"] * 50, "err": {"message": "cache timed out"}}
    tree({"logs/j.log": json.dumps(line)})
    llm(READ, "See j.log:1.")
    [shown] = [each for each in cli("why?", "--mount", "logs").stderr.split("\n") if "✓" in each]
    wanted = ["10:00:00Z", '"level": "error"', "request failed", "cache timed out"]
    assert ([each for each in wanted if each not in shown], len(shown) < 220) == ([], True)
