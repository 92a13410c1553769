import os
import subprocess
import sys
from pathlib import Path

import pytest
from commands import exits, saved_command
from driving import block, cli, tree

import llmbox


def as_cron_would():
    bare = {"PATH": os.path.dirname(sys.executable), "LLMBOX_HOME": os.environ["LLMBOX_HOME"]}
    return subprocess.check_output(saved_command(), shell=True, cwd="/", env=bare, text=True)


def test_the_saved_script_runs_on_newer_data_with_no_key_and_only_what_it_used(llm, tmp_path):
    tree({"my logs/app.log": "ERROR\n", "my logs/other.log": "", "data/t.csv": ""})
    script = "fs.lines('my logs/app.log', { match: 'ERROR' }).toArray().length"
    server = llm(block("fs.list('data')"), block(script), "One.")
    grants = ["--mount", "my logs:rw", "--mount", "data", "--http", "--env", "HOME"]
    done = exits(0, "count errors", *grants, "--save", "job.js", "--provider", "gemini")
    assert (done.stdout, "Saved" in done.stderr) == ("One.\n", True)
    assert "whole job alone" in server.requests[0].system
    assert "// Question: count errors\n" in Path("job.js").read_text()
    assert saved_command().endswith(f"job.js --mount '{tmp_path}/my logs/app.log:ro'")
    tree({"my logs/app.log": "ERROR\nERROR\n"})
    assert as_cron_would() == "2\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "flags"),
    [
        ("fs.lines('logs/*.log').toArray()", "--mount {root}/logs:ro"),
        (
            "fs.write('out/n', fs.read('logs/a.log'))",
            "--mount {root}/logs:ro --mount {root}/out:rw",
        ),
        ("http.get('{url}/')", "--allow-host {host}:ro"),
        ("process.env.A", "--env A"),
        ("1", ""),
        ("if (0) fs.write('out/n', '')", "--mount logs:rw --mount out:rw"),
        ("if (0) http.post('{url}/', env.A)", "--http --env A --env HOME"),
    ],
)
def test_the_command_has_the_narrowest_grants(llm, serve, tmp_path, monkeypatch, script, flags):
    tree({"logs/a.log": "a", "out/n": ""})
    monkeypatch.setenv("A", "a")
    api = serve({"/": "hi"})
    llm(block(script.replace("{url}", api.url)), "Done.")
    llmbox.ask("go", mounts=["logs:rw", "out:rw"], http=True, env=["A", "HOME"], save="job.js")
    assert saved_command().partition("job.js")[2].strip() == flags.format(
        root=tmp_path, host=api.host
    )
    as_cron_would()


def test_the_comment_grants_nothing_and_the_question_cannot_leave_it(llm):
    tree({"a.txt": "a"})
    llm(block("fs.read('a.txt')"), "Done.")
    llmbox.ask("a\nconsole.log(1)\u2028console.log(2)\rconsole.log(3)", mounts=["."], save="job.js")
    done = cli("run", "job.js")
    assert (done.returncode, done.stdout) == (1, "")
    assert "--mount" in done.stderr


def test_only_a_file_that_llmbox_saved_is_overwritten(llm):
    tree({"mine.js": "// mine"})
    server = llm(block("'first'"), "Done.", block("'second'"), "Done.")
    with pytest.raises(llmbox.UsageError, match="did not save it"):
        llmbox.ask("go", save="mine.js")
    assert (server.requests, Path("mine.js").read_text()) == ([], "// mine")
    for _ in range(2):
        llmbox.ask("go", save="job.js")
    assert as_cron_would() == "second\n"


def test_an_earlier_script_is_never_saved_in_place_of_one_that_did_not_succeed(llm):
    llm(block("'exploring'"), block("console.log('alert'); process.exit(2)"), "Done.")
    done = cli("go", "--save", "job.js", "-q", "--provider", "gemini")
    assert (done.returncode, done.stdout, os.listdir()) == (3, "Done.\n", [])
    assert "Nothing was saved, because the last script did not succeed" in done.stderr
    assert "exited with status 2" in done.stderr


@pytest.mark.parametrize(
    ("granted", "url", "saved"),
    [
        ("api.test:80", "http://api.test/", "api.test:80"),
        ("*.test:443", "https://api.test/", "api.test:443"),
        ("api.test", "http://api.test/", "api.test"),
    ],
)
def test_a_default_port_stays_in_the_saved_grant(llm, serve, monkeypatch, granted, url, saved):
    monkeypatch.setenv("all_proxy", serve({}).url)  # so that the name is not looked up
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    llm(block(f"http.post('{url}', '')"), "Done.")
    llmbox.ask("go", allow_hosts=[granted], dry_run=True, save="job.js")
    assert saved_command().endswith(f"--allow-host {saved}")


KEEPS, BORROWS, ALONE = "store.set('n', 68)", "store.get('n')", "60 + 8"


def test_a_last_script_that_needs_an_earlier_one_is_sent_back(llm):
    server = llm(block(KEEPS), block(BORROWS), "68.", block(ALONE), "68.")
    exits(0, "count", "--save", "job.js")
    assert 'reads "n" from the store' in server.requests[3].texts[-1]
    assert as_cron_would() == "68\n"


@pytest.mark.slow
@pytest.mark.parametrize("scripts", [[], ["nope"], [ALONE, "nope"], [KEEPS, BORROWS]])
@pytest.mark.parametrize("flags", [[], ["--state", "state.json"]])
def test_with_no_job_after_a_second_try_it_exits_3_and_still_answers(llm, scripts, flags):
    server = llm(*map(block, scripts), "68.", "Still 68.")
    done = exits(3, "count", "--save", "job.js", "-q", *flags)
    assert (done.stdout, "Nothing was saved" in done.stderr) == ("Still 68.\n", True)
    assert (len(server.requests), Path("job.js").exists()) == (len(scripts) + 2, False)


def test_python_raises_with_the_answer_when_there_is_no_job(llm):
    llm("68.", "68.")
    with pytest.raises(llmbox.NoAnswerError, match="no script was run") as caught:
        llmbox.ask("count", save="job.js")
    assert caught.value.answer == "68."


def test_a_job_may_read_what_it_keeps_in_its_own_state(llm):
    counter = block("store.set('n', (store.get('n') ?? 0) + 1); store.get('n')")
    llm(counter, counter, "Done.")
    exits(0, "count runs", "--save", "job.js", "--state", "state.json")
    assert [as_cron_would(), as_cron_would()] == ["1\n", "2\n"]


def test_a_report_and_a_job_with_values_are_private_even_over_an_older_public_one(llm):
    llm(*[block("args.hook"), "Done."] * 2)
    for _ in range(2):
        exits(0, "go", "--arg", "hook=a", "--save", "job.js", "--report", "r.html")
        for path in (Path("job.js"), Path("r.html")):
            assert path.stat().st_mode & 0o777 == 0o600
            path.chmod(0o644)


def test_a_job_with_a_cursor_keeps_the_folder_that_its_log_will_be_rotated_in(llm, tmp_path):
    tree({"logs/app.log": "a\n"})
    llm(block("fs.lines('app.log', {cursor: 'c'}).toArray().join()"), "Done.")
    llmbox.ask("go", mounts=["logs"], state="s.json", save="job.js")
    as_cron_would()
    with Path("logs/app.log").open("a") as file:
        file.write("b\n")
    Path("logs/app.log").rename("logs/app.log.1")
    tree({"logs/app.log": "c\n"})
    assert as_cron_would() == "b,c\n"
