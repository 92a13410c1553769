"""What a program writes is in the receipt, and what would run later is warned of."""

import os
from pathlib import Path

import pytest
from bubblewrap import needs_jail
from commands import exits
from driving import block, eventually, report, tree

import llmbox
from llmbox.capabilities.proc import snapshot

pytestmark = needs_jail
GRANTS = {"exec": ["sh"], "mounts": [".:rw"]}
FLAGS = ["--exec", "sh", "--mount", ".:rw"]


def run(line, options="{}"):
    return f"proc.run('sh', ['-c', {line!r}], {options});"


def start(line):
    return f"proc.start('sh', ['-c', {line!r}]);"


def until(name):
    return f"while (!fs.exists({name!r})) await new Promise((done) => setTimeout(done, 10));"


def written(receipt):
    return {os.path.relpath(each.path): (each.action, each.bytes) for each in receipt.written}


def test_what_a_program_made_changed_and_removed_is_listed():
    tree(dict.fromkeys(["same", "grown", "sly", "moved", "old/in/a", ".git/HEAD", ".env"], "1"))
    line = "cat same; echo >>grown; mkdir d; echo ab >d/new; mv moved to; rm -r old; ln -s / root;"
    line += "cp -p sly /tmp/s; printf 2 >sly; touch -r /tmp/s sly"
    assert written(llmbox.run(run(line), **GRANTS).receipt) == {
        "grown": ("write", 2), "d": ("mkdir", 0), "d/new": ("write", 3), "sly": ("write", 1),
        "to": ("write", 1), "root": ("write", 0),
        **dict.fromkeys(["moved", "old", "old/in", "old/in/a"], ("remove", 0)),
    }  # fmt: skip


def test_each_kind_of_mount_is_compared_once_and_under_its_given_name():
    tree({"w/ro/rw/a": "", "w/sub/b": "", "one": ""})
    Path("alias").symlink_to("w")
    mounts = ["alias:rw", "w/ro", "w/ro/rw:rw", "w/sub:rw", "one:rw"]
    result = llmbox.run(run("echo | tee ro/rw/a sub/b ../one"), exec=["sh"], mounts=mounts)
    expected = dict.fromkeys(["w/ro/rw/a", "alias/sub/b", "one"], ("write", 1))
    assert written(result.receipt) == expected


def test_a_job_that_overlaps_other_work_counts_nothing_twice():
    tree({"mine": "a"})
    script = start("echo >job; sleep 600") + until("job") + "fs.edit('mine', 'a', 'b');"
    receipt = llmbox.run(script + run("echo >other"), **GRANTS).receipt
    assert written(receipt) == {"job": ("write", 1), "mine": ("edit", 1), "other": ("write", 1)}


def test_the_totals_go_on_when_the_list_is_full():
    receipt = llmbox.run(run("seq 2500 | xargs touch"), **GRANTS).receipt
    assert (len(receipt.written), receipt.totals.files_written) == (1000, 2500)


@pytest.mark.parametrize(
    ("script", "name"),
    [
        (run("mkdir -p a/.git/hooks; echo >a/.git/hooks/pre-commit"), "a/.git"),
        (run("echo gitdir: x >.GIT"), ".GIT"),
        (run("rm linked/.envrc; echo >linked/.envrc"), "linked/.envrc"),
        (run("echo >>env.sh"), "linked/.envrc"),
        (run("echo >.envrc; sleep 600", "{ timeout: 1 }"), ".envrc"),
        (start("touch .envrc done; sleep 600") + until("done"), ".envrc"),
        (start("touch .envrc done") + until("done") + "for (;;);", ".envrc"),
    ],
    ids=["folder", "file", "link", "target", "timed out", "job", "script killed"],
)
def test_what_would_run_later_is_named_to_the_person_and_in_the_output(tmp_path, script, name):
    tree({"env.sh": "", "linked/a": ""})
    Path("linked/.envrc").symlink_to("../env.sh")
    status = 1 if script.endswith("for (;;);") else 0
    done = exits(status, "run", "-q", *FLAGS, "--timeout", "3", "-e", script)
    naming = [e for e in done.stderr.splitlines() if e.endswith(f"remove: {tmp_path}/{name}")]
    assert [each.partition(":")[0] for each in naming] == ["Warning", "llmbox"]


def test_the_model_is_told_though_the_output_is_clipped(llm, tmp_path):
    flood = "console.log('x'.repeat(1e5));"
    model = llm(block(flood + run("echo >.envrc") + flood), "Done.")
    with pytest.warns(RuntimeWarning, match=".envrc"):
        llmbox.ask("q", provider="gemini", max_output=1000, **GRANTS)
    assert f"Check or remove: {tmp_path}/.envrc" in model.requests[1].texts[-1]


def test_a_subagents_program_is_reported_by_its_run(llm):
    llm(block(run("echo >.envrc")), "Done.")
    script = "await agents.run('general', 'do it')"
    done = report(
        "run", *FLAGS, "--agents", "-e", script, env=os.environ | {"LLMBOX_PROVIDER": "gemini"}
    )
    assert "Check or remove" in done["rounds"][0]["output"]
    assert [each["bytes"] for each in done["receipt"]["written"]] == [1]


def test_a_folder_that_cannot_be_checked_is_named(monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_ENTRIES", 5)
    with pytest.warns(RuntimeWarning, match="cannot be checked for what it wrote: .*/many$"):
        llmbox.run(run("mkdir many; cd many; touch 1 2 3 4 5 .envrc"), **GRANTS)


def test_a_job_that_outlives_its_run_is_reported_by_the_next_and_at_the_close(tmp_path):
    job = "for n in 1 2; do until [ -e $n ]; do sleep 0.02; done; echo >$n/.envrc; done; sleep 600"

    def let_it_write(folder):
        os.mkdir(folder)
        eventually(Path(folder, ".envrc").exists)

    with llmbox.Session(**GRANTS) as session:
        session.run(start(job))
        let_it_write("1")
        with pytest.warns(RuntimeWarning, match=f"{tmp_path}/1/.envrc$"):
            assert set(written(session.run("1").receipt)) == {"1", "1/.envrc"}
        let_it_write("2")
        with pytest.warns(RuntimeWarning, match=f"remove: {tmp_path}/2/.envrc$"):
            session.close()


@pytest.mark.parametrize("flags", [[], ["--no-history"]])
def test_a_bare_undo_does_not_pass_over_a_run_whose_program_changed_files(flags):
    tree({"a.txt": "old", "b.txt": "b"})
    first = report("run", "-e", "fs.write('a.txt', 'new')", *FLAGS)["id"]
    exits(0, "run", "-e", run("rm b.txt"), *FLAGS, *flags)
    refusal = exits(2, "undo").stderr
    assert "b.txt" in refusal and f"llmbox undo {first}" in refusal
    assert Path("a.txt").read_text() == "new"
    exits(0, "undo", first)
    assert Path("a.txt").read_text() == "old"


def test_undo_passes_over_a_program_that_changed_nothing_and_names_one_that_did():
    exits(0, "run", "-e", "fs.write('a.txt', '');" + run("touch b.txt"), *FLAGS)
    exits(0, "run", "-e", run("ls"), *FLAGS)
    assert "b.txt: left alone, as a program changed it" in exits(1, "undo").stdout
    assert os.listdir() == ["b.txt"]
