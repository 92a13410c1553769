import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from commands import exits
from driving import COMMAND, block, cli, eventually, report, started, tree
from fake_llm import SIGNATURE, Reply

import llmbox
from llmbox.history import migrations, patience, store


@pytest.fixture
def database():
    return Path(os.environ["LLMBOX_HOME"], "history.sqlite")


def execute(database, script):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)


def test_runs_are_listed_shown_and_deleted(llm, database):
    llm(block("6 * 7"), "Forty-two.")
    asked, ran = llmbox.ask("a confidential question"), llmbox.run("1 + 1")
    assert [line.split()[0] for line in exits(0, "history").stdout.splitlines()] == [
        ran.id,
        asked.id,
    ]
    shown = exits(0, "history", asked.id[:6]).stdout
    assert all(
        part in shown for part in ("confidential", "6 * 7", "\n42\n", "Forty-two.", "tokens")
    )
    assert database.stat().st_mode & 0o777 == 0o600
    assert b"confidential" in database.read_bytes()
    exits(0, "history", asked.id, "--delete")
    assert [each["id"] for each in report("history")] == [ran.id]
    assert b"confidential" not in database.read_bytes()
    assert exits(0, "history", "--delete-all").stdout == "Deleted 1 run.\n"


def test_usage_totals_each_period_and_outlives_a_conversation(llm, database):
    llm(*["Done."] * 3)
    old, older, _ = llmbox.ask("go"), llmbox.ask("go"), llmbox.ask("private", history=False)
    for run, days in ((old, 3), (older, 30)):
        execute(
            database, f"UPDATE usage SET started = started - {days}*86400 WHERE id = '{run.id}'"
        )
    assert len(store.recent(10)) == 2
    assert b"private" not in database.read_bytes()
    store.delete(None)
    rows = [line.split()[-4:] for line in exits(0, "usage").stdout.splitlines()[1:]]
    assert [row[:3] for row in rows] == [["1", "11", "7"], ["2", "22", "14"], ["3", "33", "21"]]
    assert rows[2][3] == "$0.0004"


def test_continue_takes_this_folders_latest_conversation(llm, monkeypatch):
    server = llm("A.", "B.", "C.", "D.", "E.")
    tree({"other/x": ""})
    first, _ = llmbox.ask("a"), llmbox.ask("b")
    llmbox.run("1")
    with monkeypatch.context() as patch:
        patch.chdir("other")
        with pytest.raises(llmbox.UsageError, match="no conversation in this folder"):
            llmbox.ask("c", continue_last=True)
        llmbox.ask("c")
    exits(0, "-c", "d", "--provider", "gemini")
    exits(0, "--resume", first.id, "e", "--provider", "gemini")
    assert [each.texts for each in server.requests[3:]] == [["b", "B.", "d"], ["a", "A.", "e"]]


def test_grants_come_only_from_the_new_command_line(llm):
    server = llm("Done.", block("typeof fs"), "Done.")
    llmbox.ask("go", mounts=[".:rw"])
    assert llmbox.ask("again", continue_last=True).rounds[0].output == "undefined\n"
    assert "namespace fs" not in server.requests[1].system


@pytest.mark.parametrize("provider", ["anthropic", "gemini"])
@pytest.mark.parametrize("change", [{}, {"http": True}, {"model": "other"}])
def test_signatures_go_back_only_under_the_same_model_and_prompt(llm, provider, change):
    server = llm(Reply("One.", signed=True), "Two.")
    llmbox.ask("a", provider=provider)
    llmbox.ask("b", provider=provider, continue_last=True, **change)
    assert server.requests[1].texts == ["a", "One.", "b"]
    assert (SIGNATURE in json.dumps(server.requests[1].body)) == (not change)


def test_a_run_that_is_killed_keeps_its_finished_rounds_and_can_go_on(llm):
    server = llm(block("6 * 7"), Reply("never", delay=600), "Done.")
    with started([*COMMAND, "go", "-q", "--provider", "gemini"]) as process:
        eventually(lambda: len(server.requests) == 2)
        process.kill()
    assert store.recent(1)[0].outcome == "unfinished"
    llmbox.ask("and?", continue_last=True)
    assert server.requests[2].texts[2].startswith("<output>\n42\n</output>")


@pytest.mark.slow
def test_twenty_runs_at_once_are_all_kept():
    runs = [
        subprocess.Popen([*COMMAND, "run", "-e", str(n), "-q"], stdout=subprocess.DEVNULL)
        for n in range(20)
    ]
    assert [each.wait() for each in runs] == [0] * 20
    assert {each.title for each in store.recent(50)} == {f"run: {n}" for n in range(20)}


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: path.write_bytes(b"not a database" * 100), "not a database"),
        (lambda path: execute(path, "PRAGMA user_version = 99"), "newer version"),
        (lambda path: execute(path, "CREATE TABLE theirs (x)"), "other program"),
        (lambda path: path.mkdir(), "unable to open"),
    ],
)
def test_an_unusable_store_is_left_alone_and_does_not_stop_a_question(llm, database, spoil, reason):
    spoil(database)
    before = database.is_file() and database.read_bytes()
    llm(block("1"), "Done.")
    asked, listed = cli("go", "--provider", "gemini"), cli("history")
    assert (asked.returncode, asked.stdout, listed.returncode) == (0, "Done.\n", 2)
    assert asked.stderr.count(reason) == listed.stderr.count(reason) == 1
    assert (database.is_file() and database.read_bytes()) == before


def test_an_unwritable_home_stops_writes_but_not_reads(monkeypatch):
    tree({"file": "", "a.txt": "a"})
    monkeypatch.setenv("LLMBOX_HOME", "file/home")
    done = exits(
        1, "run", "-e", "console.log(fs.read('a.txt')); fs.remove('a.txt')", "--mount", ".:rw"
    )
    assert (done.stdout, Path("a.txt").exists()) == ("a\n", True)
    assert "not recorded" in done.stderr
    assert "could not be undone" in done.stderr


def test_a_migration_runs_once_and_wholly_or_not_at_all(monkeypatch, database):
    run, known = llmbox.run("1"), migrations.MIGRATIONS
    before, widen = database.read_bytes(), "ALTER TABLE usage ADD COLUMN extra"
    monkeypatch.setattr(store, "MIGRATIONS", [*known, (widen, "nonsense")])
    with pytest.raises(store.StoreError, match="nonsense"):
        store.recent(1)
    assert database.read_bytes() == before
    monkeypatch.setattr(store, "MIGRATIONS", [*known, (widen,)])
    assert store.recent(1)[0].id == store.load(run.id).id == run.id
    execute(database, "SELECT extra FROM usage")


def test_a_long_conversation_keeps_each_message_once_until_no_run_needs_it(llm, database):
    llm("First answer.", "Second answer.", "Third answer.")
    first, *later = (llmbox.ask("go", continue_last=bool(n)) for n in range(3))
    assert [each.id for each in store.recent_conversations(10)] == [later[1].id]
    store.delete(first.id)
    assert store.load(later[1].id).messages[1].text == "First answer."
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("SELECT count(*) FROM messages").fetchone() == (4,)
    assert b"answer." in database.read_bytes()
    store.delete(None)
    assert b"answer." not in database.read_bytes()


def test_a_locked_store_is_named_and_does_not_stop_a_run(database, monkeypatch):
    monkeypatch.setattr(patience, "IDLE_SECONDS", 0.1)
    first = llmbox.run("1")
    with closing(sqlite3.connect(database, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.warns(RuntimeWarning, match="not recorded.* locked by another program"):
            assert llmbox.run("fs.write('a', ''); 2", mounts=[".:rw"]).stdout == "2\n"
        with pytest.raises(llmbox.UsageError, match="locked by another program"):
            store.recent(1)
    assert [each.id for each in store.recent(5)] == [first.id]


def test_a_run_is_recorded_if_the_lock_has_gone_by_its_end(database, monkeypatch):
    monkeypatch.setattr(patience, "IDLE_SECONDS", 0.1)
    llmbox.run("1")
    with closing(sqlite3.connect(database, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        script = "fs.write('a', ''); 2"
        run = llmbox.run(script, mounts=[".:rw"], on_event=lambda _: other.rollback())
    assert store.load(run.id).answer == "2\n"
