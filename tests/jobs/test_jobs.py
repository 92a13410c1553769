"""Parameters, exit statuses, the store and its file, profiles and budgets."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from commands import exits, saved_arguments
from driving import COMMAND, ROOT, block, cli, configure, failure, printed, report, tree, value
from web import Page

import llmbox

COUNT = "store.set('n', (store.get('n') ?? 0) + 1); console.log(store.get('n'));"


def test_the_store_outlasts_a_failed_script_and_a_turn_and_the_model_is_told_its_keys(llm):
    server = llm(
        block("store.set('pages', [1, {a: null}]); nope"), "A", block("store.get('pages')"), "B"
    )
    with llmbox.Session() as session:
        session.ask("first")
        assert session.ask("second").rounds[0].output == "[ 1, { a: null } ]\n"
    assert 'In store: "pages"' in server.requests[1].texts[-1]
    assert value("[store.keys(), store.delete('pages')]") == [[], False]


def test_the_store_refuses_what_it_would_lose_or_cannot_hold():
    assert "not a Map" in failure("store.set('a', {b: new Map()})")
    assert "holds 64 MB" in failure("for (let n = 0; ; n++) store.set(`${n}`, 'x'.repeat(2e7))")


def test_a_script_may_declare_these_names_itself():
    assert printed("const store = 1, args = 2; store + args") == "3"


def test_a_saved_job_has_its_parameters_status_and_state(llm):
    tree({"logs/a.log": "ERROR\n"})
    script = "const n = [...fs.lines('a.log', {cursor: 'c'})].length; console.log(args.note); process.exit(n >= args.most ? 12 : 0)"
    server, note = llm(block(script), "Done."), "'; $(touch x) */ \u2028"
    flags = [
        "--mount",
        "logs",
        "--arg",
        "most=1",
        "--arg",
        f"note={note[:-1]}",
        "--state",
        "s",
        "--exit-status",
    ]
    assert cli("alert?", *flags, "--save", "job.js").returncode == 0
    assert (
        '"most"; "note"' in server.requests[0].system,
        "process.exit" in server.requests[0].system,
    ) == (True, True)
    assert not Path("s").exists()
    runs = [cli(*saved_arguments()) for _ in range(2)]
    assert [(each.returncode, each.stdout) for each in runs] == [
        (12, f"{note[:-1]}\n"),
        (0, f"{note[:-1]}\n"),
    ]
    missing = cli("run", "job.js", "--arg", "note=x")
    assert (missing.returncode, "needs --arg most=VALUE." in missing.stderr) == (2, True)


def test_a_scripts_status_counts_only_under_the_flag():
    scripts = ["process.exit(7)", "process.exitCode = 9", "process.exit(256)", "throw 1"]
    assert [cli("run", "-e", each, "--exit-status").returncode for each in scripts] == [7, 9, 1, 1]
    assert cli("run", "-e", scripts[0]).returncode == 1
    shown = report("run", "-e", scripts[0], "--exit-status")
    assert (shown["exit_status"], "error" in shown) == (7, False)
    assert llmbox.run("process.exit(+args.n)", args={"n": 3}, exit_status=True).exit_status == 3
    assert llmbox.run("process.exit(args.n)", args={"n": 0}, exit_status=True).exit_status == 0


def test_state_is_written_only_by_a_real_run_that_succeeds():
    turns = [
        (COUNT,),
        (f"{COUNT} throw 1",),
        (COUNT, "--dry-run"),
        (f"{COUNT} process.exit(5)",),
        (f"{COUNT} process.exit(5)", "--exit-status"),
        (COUNT,),
    ]
    runs = [cli("run", "--state", "s", "-e", *each) for each in turns]
    assert [each.stdout for each in runs] == [f"{n}\n" for n in (1, 2, 2, 2, 2, 3)]
    assert [each.returncode for each in runs] == [0, 1, 0, 1, 5, 0]
    assert Path("s").stat().st_mode & 0o777 == 0o600


def test_runs_at_once_take_turns():
    command = [
        *COMMAND,
        "run",
        "--state",
        "s",
        "-q",
        "-e",
        f"{COUNT} await new Promise(r => setTimeout(r, 300))",
    ]
    runs = [
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    assert sorted(each.communicate(timeout=120)[0] for each in runs) == [b"1\n", b"2\n", b"3\n"]


def test_a_write_that_is_cut_short_leaves_the_old_state(monkeypatch):
    llmbox.run(COUNT, state="s")
    before = Path("s").read_bytes()
    monkeypatch.setattr(os, "fsync", lambda _: os.close(-1))
    with pytest.raises(llmbox.UsageError, match="cannot be written"):
        llmbox.run(COUNT, state="s")
    assert (Path("s").read_bytes(), sorted(os.listdir())) == (before, ["s", "s.lock"])


OURS = '{"format": "llmbox state", "version": %d, "store": {"n": 4}, "cursors": %s}'


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"version": 1}',
        (OURS % (1, "{}"))[:-9],
        OURS % (2, "{}"),
        OURS % (1, '{"c": [{}]}'),
    ],
)
def test_a_state_file_that_is_damaged_newer_or_foreign_is_left_alone(text):
    tree({"s": text})
    with pytest.raises(llmbox.UsageError, match="left as it is"):
        llmbox.run(COUNT, state="s")
    assert (Path("s").read_text(), os.listdir()) == (text, ["s"])


def test_a_state_file_of_version_1_still_opens():
    digest = "87428fc522803d31065e7bce3cf03fe4"  # of "a\n"
    mark = {
        "path": "/a.log",
        "inode": "0:0",
        "head_size": 2,
        "head": digest,
        "offset": 2,
        "tail": digest,
    }
    mark |= {"line": 1, "skip": 1, "packed": "", "is_done": False, "is_live": True, "misses": 0}
    tree({"s": OURS % (1, json.dumps({"c": [mark]})), "a.log": "a\nb\nc\n"})
    assert value(
        "[store.get('n'), ...fs.lines('a.log', {cursor: 'c'})]", state="s", mounts=["a.log"]
    ) == [4, "c"]


def test_a_secret_is_masked_in_the_state_file(monkeypatch):
    monkeypatch.setenv("TOKEN", 'hunter2"hunter2')
    llmbox.run("store.set(env.get('TOKEN'), {a: [env.get('TOKEN'), 1]})", env=["TOKEN"], state="s")
    assert json.loads(Path("s").read_text())["store"] == {
        "[TOKEN masked]": {"a": ["[TOKEN masked]", 1]}
    }


def test_a_profile_counts_only_when_named_and_flags_add_to_it():
    tree({"a/1": "", "b/2": ""})
    configure(
        '[profiles.p]\nmounts = ["a"]\nargs = {x = "1", y = "2"}\n[profiles.bad]\nmount = ["a"]'
    )
    script = "console.log(fs.exists('a/1'), fs.exists('b/2'), args.x, args.y)"
    assert (
        exits(0, "run", "-e", script, "--profile", "p", "--mount", "b", "--arg", "y=3").stdout
        == "true true 1 3\n"
    )
    assert (printed("typeof fs"), printed("args.y", profile="p")) == ("undefined", "2")
    errors = [exits(2, "run", "-e", "1", "--profile", each).stderr for each in ("bad", "nope")]
    assert ("unknown key mount." in errors[0], "only p, bad" in errors[1]) == (True, True)


@pytest.mark.parametrize("limit", [("--max-tokens", "36"), ("--max-cost", "0.0002")])
def test_a_budget_stops_the_run_before_the_next_request_even_a_subagents(llm, limit):
    server = llm(
        lambda request: block("await agents.run('more')" if len(server.requests) == 1 else "1")
    )
    done = cli("go", "--agents", *limit)
    assert (done.returncode, len(server.requests), limit[0] in done.stderr) == (3, 2, True)


def test_a_cost_limit_needs_a_price(llm):
    server = llm("Done.")
    done = cli("go", "--model", "unheard-of", "--max-cost", "1")
    assert (done.returncode, "--max-tokens" in done.stderr, server.requests) == (2, True, [])


def test_after_continuing_the_hint_for_a_secret_is_the_flag_that_it_had(llm, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2hunter2")
    llm("A", block("env.get('TOKEN')"), "B")
    llmbox.ask("go", secrets=["TOKEN@example.com"])
    error = llmbox.ask("again", continue_last=True).rounds[0].error
    assert ("--secret TOKEN@example.com" in error, "--env" in error) == (True, False)


def test_usage_as_json(llm):
    llm("Done.")
    llmbox.ask("go")
    assert report("usage")["today"] == {
        "runs": 1,
        "input_tokens": 11,
        "output_tokens": 7,
        "cost_usd": pytest.approx((11 * 3 + 7 * 15) / 1e6),
        "unpriced_runs": 0,
    }


def test_the_documented_check_alerts_once(serve, monkeypatch):
    hook = serve({"/alerts": Page("ok")})
    monkeypatch.setenv("HOOK_TOKEN", "hunter2hunter2")
    tree({"logs/app.log": "2026-03-02T10:00:00Z ERROR a\n" * 3})
    line = re.search(
        r"^\*/5 .* llmbox (run .*)", (ROOT / "docs/jobs.md").read_text(), re.MULTILINE
    )[1]
    host = hook.url.removeprefix("http://")
    ours = {"/opt/checks": str(ROOT / "examples"), "/var/log/shop": "logs", "/var/lib/checks/": ""}
    for theirs, instead in (
        ours | {"https://": "http://", "hooks.example.com": host, "=20": "=2"}
    ).items():
        line = line.replace(theirs, instead)
    assert [cli(*shlex.split(line)).returncode for _ in range(2)] == [10, 0]
    [request] = hook.requests
    assert (request.headers["authorization"], b"3 new errors" in request.body) == (
        "Bearer hunter2hunter2",
        True,
    )
