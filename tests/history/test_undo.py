import contextlib
import errno
import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest
from commands import exits
from driving import COMMAND, cli, eventually, failure, home, report, snapshot, started, tree
from hypothesis import given, settings
from hypothesis import strategies as st
from pseudo_terminal import Terminal

import llmbox
from llmbox.history import journal
from llmbox.history.undo import last_that_wrote, undo

HERE = {"mounts": [".:rw"]}
EVERYTHING = """
fs.write("run.sh", "new"); fs.write("run.sh", "newer"); fs.write("made/deep/new.txt", "new");
fs.append("app.log", "more"); fs.edit("conf/app.ini", "1", "2"); fs.rename("conf", "moved");
fs.rename("a.txt", "b.txt"); fs.remove("junk", { recursive: true })"""


@pytest.fixture
def before():
    tree({"run.sh": "old", "app.log": "log", "conf/app.ini": "n=1", "a.txt": "a", "b.txt": "b"})
    tree({"junk/data.bin": b"\xff\0"})
    Path("junk/link").symlink_to("../a.txt")
    for path, mode in {"run.sh": 0o750, "junk": 0o710, "junk/data.bin": 0o640}.items():
        os.chmod(path, mode)
    return snapshot()


def journal_size():
    return sum(each.stat().st_size for each in home().glob("undo/*/*"))


def test_undo_restores_every_kind_of_change_with_its_mode(before):
    llmbox.run(EVERYTHING, **HERE)
    llmbox.run("fs.list()", **HERE)
    assert snapshot() != before
    done = cli("undo")
    assert (done.returncode, snapshot()) == (0, before)
    assert "run.sh: restored" in done.stdout
    assert "Nothing to undo" in exits(2, "undo").stderr


def test_runs_are_undone_last_first_or_by_id():
    first, _, _ = (llmbox.run(f"fs.write('{name}', '')", **HERE) for name in "abc")
    assert cli("undo").returncode == cli("undo", first.id[:6]).returncode == 0
    assert os.listdir() == ["b"]
    assert cli("undo", "nonesuch").returncode == 2


@pytest.mark.parametrize("path", ["run.sh", "app.log", "made/deep/new.txt", "b.txt"])
def test_a_file_changed_since_is_left_alone_and_named(before, path):
    llmbox.run(EVERYTHING, **HERE)
    with open(path, "a") as file:
        file.write(" and mine")
    done = cli("undo")
    assert done.returncode == 1
    assert f"{path}: left alone" in done.stdout
    assert Path(path).read_text().endswith(" and mine")
    assert Path("conf/app.ini").read_text() == "n=1"


def test_what_was_left_alone_can_be_undone_later():
    tree({"a.txt": "old"})
    llmbox.run("fs.write('a.txt', 'new')", **HERE)
    tree({"a.txt": "mine"})
    assert (list(undo(last_that_wrote()).left), Path("a.txt").read_text()) == (
        [os.path.abspath("a.txt")],
        "mine",
    )
    tree({"a.txt": "new"})
    assert not undo(last_that_wrote()).left
    assert Path("a.txt").read_text() == "old"


names = st.sampled_from(["a", "b", "d", "d/a", "d/e", "d/e/a"])
steps = st.one_of(
    st.builds("fs.{}('{}', 'x{}')".format, st.sampled_from(["write", "append"]), names, names),
    st.builds("fs.rename('{}', '{}')".format, names, names),
    st.builds("fs.remove('{}', {{ recursive: true }})".format, names),
    st.builds("fs.mkdir('{}')".format, names),
)


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(steps, min_size=8, max_size=20))
def test_any_series_of_changes_is_undone(drawn):
    tree({"a": "A", "d/a": "DA", "d/e/a": "DEA"})
    before = snapshot()
    tries = (f"try {{ {s} }} catch (e) {{ if (!/^E[A-Z]+$/.test(e.code)) throw e }}" for s in drawn)
    llmbox.run("fs.write('b', '');" + "".join(tries), **HERE)
    assert (undo(last_that_wrote()).left, snapshot()) == ({}, before)


# The calls by which a change, or its journal entry, reaches the disk.
SYSTEM_CALLS = ("fsync", "replace", "rename", "unlink", "rmdir", "mkdir")
KILLED_AT_EACH_CALL = f"""
import itertools, os, signal, sys
import llmbox.api.session, llmbox.capabilities.fs.host

def lethal(call):
    def wrapper(*arguments, **options):
        if next(calls) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
        return call(*arguments, **options)
    return wrapper

for moment, _ in enumerate(sys.stdin):
    if not os.fork():
        calls = itertools.count()
        for name in {SYSTEM_CALLS}:
            setattr(os, name, lethal(getattr(os, name)))
        llmbox.run(sys.argv[1], mounts=[".:rw"], history=False)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def undo_if_anything():
    if run := last_that_wrote():
        assert undo(run).left == {}


@pytest.mark.slow
def test_a_kill_at_any_moment_loses_nothing(before):
    command = [sys.executable, "-c", KILLED_AT_EACH_CALL, EVERYTHING]
    with started(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as victim:
        statuses = []
        while 0 not in statuses:
            os.write(victim.stdin.fileno(), b"\n")
            statuses.append(int(victim.stdout.readline()))
            undo_if_anything()
            assert snapshot() == before, f"killed at call {len(statuses)}"
    assert statuses.count(-9) == len(statuses) - 1 > 30


@pytest.mark.slow
def test_a_disk_that_fills_at_any_moment_loses_nothing(before, monkeypatch):
    def filling(call):
        def wrapper(*arguments, **options):
            if next(calls) >= moment:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return call(*arguments, **options)

        return wrapper

    for moment in itertools.count():
        calls, finished = itertools.count(), False
        with monkeypatch.context() as patch, contextlib.suppress(llmbox.ScriptError):
            for name in ("fsync", "replace", "rename", "mkdir"):
                patch.setattr(os, name, filling(getattr(os, name)))
            finished = bool(llmbox.run(EVERYTHING, history=False, **HERE))
        undo_if_anything()
        assert snapshot() == before, f"full from call {moment}"
        if finished:
            break
    assert moment > 30


@pytest.mark.parametrize("call", ["append", "write"])
def test_a_write_that_stops_part_way_leaves_the_file_as_it_was(call):
    tree({"a.txt": "old"})
    limited = ["sh", "-c", 'ulimit -f 20000; exec "$@"', "sh", *COMMAND]
    script = f"fs.{call}('a.txt', 'x'.repeat(5e7))"
    done = subprocess.run([*limited, "run", "-e", script, "--mount", ".:rw"], capture_output=True)
    assert (done.returncode, b"EFBIG" in done.stderr) == (1, True)
    assert {each.name: each.read_text() for each in Path().iterdir()} == {"a.txt": "old"}


def test_appending_to_a_large_file_does_not_copy_it():
    tree({"big.log": b"x" * 20_000_000})
    inode = os.stat("big.log").st_ino
    llmbox.run("fs.append('big.log', 'more')", **HERE)
    assert (os.stat("big.log").st_ino, journal_size() < 10_000) == (inode, True)
    assert os.path.getsize("big.log") == 20_000_004
    undo(last_that_wrote())
    assert os.path.getsize("big.log") == 20_000_000


def test_old_journals_make_way_and_a_change_too_large_to_undo_is_not_made(monkeypatch):
    monkeypatch.setattr(journal, "MAX_MB", 1)
    tree(dict.fromkeys("abc", b"x" * 400_000) | {"huge": b"x" * 2_000_000})
    oldest, _ = (llmbox.run(f"fs.remove('{name}')", **HERE) for name in "ab")
    with pytest.warns(RuntimeWarning, match=f"can no longer be undone: {oldest.id}\\.$"):
        llmbox.run("fs.remove('c')", **HERE)
    assert "limit of 1 MB" in failure("fs.write('huge', '')", **HERE)
    assert 800_000 < journal_size() < 1 << 20
    with pytest.raises(llmbox.UsageError, match=f"No single run .* {oldest.id}"):
        undo(oldest.id)
    assert [list(undo(last_that_wrote()).undone.values()) for _ in "cb"] == [["restored"]] * 2
    assert sorted(os.listdir()) == ["b", "c", "huge"]


def test_a_run_that_is_still_going_is_not_undone():
    script = "fs.write('a', ''); for (;;) {}"
    with started([*COMMAND, "run", "-e", script, "--mount", ".:rw"]) as running:
        eventually(Path("a").exists)
        refused = exits(2, "undo")
        running.kill()
    assert "still going" in refused.stderr
    assert (cli("undo").returncode, os.listdir()) == (0, [])


def test_only_its_owner_can_read_the_journal():
    tree({"a.txt": "old"})
    llmbox.run("fs.write('a.txt', 'new')", **HERE)
    kept = list(home().rglob("*"))
    assert len(kept) > 3
    assert not any(each.stat().st_mode & 0o077 for each in kept)


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line[:-30],
        lambda line: b"\xff\0" * 20,
        lambda line: b"[1]",
        lambda line: line.replace(b'"copy"', b'"cpoy"'),
        lambda line: line.replace(b'"replace"', b'"replacf"'),
    ],
)
@pytest.mark.parametrize("damaged", ["a", "c"])
def test_a_damaged_line_costs_only_its_own_step_and_its_copy_is_kept(damage, damaged):
    tree({name: f"old {name}" for name in "abc"})
    llmbox.run("for (const name of 'abc') fs.write(name, 'new')", **HERE)
    [log] = home().glob("undo/*/log")
    lines, number = log.read_bytes().split(b"\n"), " abc".index(damaged)
    lines[number] = damage(lines[number])
    log.write_bytes(b"\n".join(lines))
    for _ in range(2):
        done = cli("undo")
        [kept] = (line.split(":")[0] for line in done.stdout.splitlines() if ": kept" in line)
        assert (done.returncode, Path(kept.strip()).read_text()) == (1, f"old {damaged}")
        assert "is damaged" in done.stdout
    wanted = {name: "new" if name == damaged else f"old {name}" for name in "abc"}
    assert {name: Path(name).read_text() for name in "abc"} == wanted


def test_a_damaged_first_line_does_not_stop_the_rest(before):
    llmbox.run(EVERYTHING, **HERE)
    [log] = home().glob("undo/*/log")
    log.write_bytes(b"#" + log.read_bytes()[1:])
    assert (cli("undo").returncode, snapshot()) == (1, before)


KILLED_WHILE_APPENDING = """
import os, signal, llmbox
from llmbox.sources.mounts import disk

def half(place, data):
    whole(place, data[:300_001])
    os.kill(os.getpid(), signal.SIGKILL)

whole, disk.append = disk.append, half
llmbox.run("fs.append('app.log', 'line\\\\n'.repeat(1e6))", mounts=[".:rw"])
"""


@pytest.mark.parametrize("later", ["", "another's line\n"])
def test_half_an_append_is_undone_unless_other_lines_follow_it(later):
    tree({"app.log": "old\n"})
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_APPENDING]).returncode == -9
    with open("app.log", "a") as log:
        log.write(later)
    [listed] = report("history")
    assert (listed["outcome"], listed["title"][:14]) == ("interrupted, wrote", "run: fs.append")
    assert "killed" in report("history", listed["id"])["error"]
    assert cli("undo").returncode == bool(later)
    assert os.path.getsize("app.log") == 4 + (300_001 + len(later) if later else 0)


def test_a_run_is_not_listed_as_interrupted_while_it_lasts():
    script = "fs.write('a', ''); for (;;) {}"
    with started([*COMMAND, "run", "-e", script, "--mount", ".:rw"]):
        eventually(Path("a").exists)
        assert report("history")[0]["outcome"] == "unfinished"
    assert report("history")[0]["outcome"] == "interrupted, wrote"


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    tree({"there/a.txt": "old", "here/b.txt": ""})
    monkeypatch.chdir("there")
    llmbox.run("fs.write('a.txt', 'new')", history=False, **HERE)
    monkeypatch.chdir("../here")
    return tmp_path / "there"


def test_without_a_terminal_a_run_from_another_folder_needs_its_id(elsewhere):
    done = cli("undo")
    assert (done.returncode, (elsewhere / "a.txt").read_text()) == (2, "new")
    assert f"another folder: {elsewhere}\n" in done.stderr
    assert cli(*done.stderr.rpartition("type: llmbox ")[2].split()).returncode == 0
    assert (elsewhere / "a.txt").read_text() == "old"


@pytest.mark.parametrize(("key", "status", "text"), [("n", 1, "new"), ("y", 0, "old")])
def test_on_a_terminal_it_is_shown_and_asked_about(elsewhere, key, status, text):
    with Terminal("undo", columns=300) as terminal:
        terminal.expect(f"{elsewhere}/a.txt\nUndo it? [y/n]")
        terminal.type(key)
        assert (terminal.finish(), (elsewhere / "a.txt").read_text()) == (status, text)
