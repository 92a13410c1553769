import os
import subprocess
from pathlib import Path

import psutil
import pytest
from bubblewrap import needs_jail
from commands import exits
from driving import (
    COMMAND,
    block,
    eventually,
    failure,
    is_alive,
    outcomes,
    started,
    tree,
    value,
)
from forking import children
from pseudo_terminal import Terminal

import llmbox
from llmbox.jail import jobs

pytestmark = needs_jail
SH = {"exec": ["sh"]}
TREE = "setsid sleep 600 & (trap '' TERM; sleep 600) & echo up; sleep 600"


def sleepers(parent=None):
    family = psutil.Process(parent).children(recursive=True)
    return [e for e in psutil.process_iter(["name"]) if e in family and e.info["name"] == "sleep"]


def marked(line):
    """With a sleep that can be told from any other, even once it has lost its parent."""
    return line.replace("sleep 600", f"sleep 600.{os.getpid()}")


def survivors():
    command = marked("sleep 600").split()
    return [e for e in psutil.process_iter(["cmdline"]) if e.info["cmdline"] == command]


def test_a_run_gives_its_status_and_both_streams_and_arguments_are_never_a_shells():
    tree({"sub/a": ""})
    assert outcomes(
        "proc.run('sh', ['-c', 'echo é; echo no >&2; exit 3'])",
        "proc.run('echo', ['$HOME; *', '--bind', 7]).stdout",
        "proc.run('cat').stdout",
        "proc.run('cat', { input: 'x'.repeat(5e5) }).stdout.length",
        "proc.run('echo', [], { input: 'x'.repeat(5e5) }).code",
        "proc.run('sh', ['-c', 'ls'], { cwd: 'sub' }).stdout",
        "proc.run('sh', [], { cwd: '/etc' })",
        "proc.run('sh', '-c ls')",
        "proc.run('sh', [{}])",
        "proc.run('sh', [], { timeout: '5' })",
        exec=["sh", "echo", "cat"], mounts=["."],
    ) == [
        {"code": 3, "stdout": "é\n", "stderr": "no\n"}, "$HOME; * --bind 7\n", "", 5e5, 0, "a\n",
        "EACCES", *["ERR_INVALID_ARG_TYPE"] * 3,
    ]  # fmt: skip


def test_only_granted_programs_start():
    assert "--exec PROGRAM" in failure("proc.run('sh')")
    assert "--exec sh would allow it" in failure("proc.run('sh')", exec=["echo"])
    assert "in an array" in failure("proc.run('echo hi')", exec=["echo"])
    assert "EACCES" in failure("proc.run('./echo')", exec=["echo"])
    with pytest.raises(llmbox.UsageError, match="no executable program named 'nonesuch'"):
        llmbox.run("1", exec=["nonesuch"])


def test_a_program_that_cannot_begin_throws():
    tree({"tool": "#!/no/such/interpreter"})
    Path("tool").chmod(0o755)
    assert "could not be started" in failure("proc.run('./tool')", exec=["./tool"])


def test_long_output_keeps_its_head_and_tail():
    text = value("proc.run('seq', ['1000000']).stdout", exec=["seq"])
    assert (text[:4], text[-8:], "characters left out" in text) == ("1\n2\n", "1000000\n", True)
    assert 1_000_000 < len(text) < 1_000_100


def test_a_run_says_whether_either_stream_was_cut():
    lines = [f"yes | head -c {each}" for each in ("1000000", "1000001", "3000000 >&2")]
    script = f"{lines}.map((line) => String(proc.run('sh', ['-c', line]).truncated))"
    assert value(script, **SH) == ["undefined", "true", "true"]


@pytest.mark.slow
@pytest.mark.parametrize(("option", "limits"), [("{ timeout: 1 }", {}), ("{}", {"timeout": 3})])
def test_a_timeout_kills_the_whole_tree_and_keeps_the_output(option, limits):
    outcome = value(f"proc.run('sh', ['-c', {marked(TREE)!r}], {option})", **SH, **limits)
    assert outcome == {"code": None, "stdout": "up\n", "stderr": "", "timedOut": True}
    assert children() == []
    eventually(lambda: not survivors())


def test_what_a_program_leaves_behind_ends_with_it():
    line = marked("sleep 600 & until grep -q sleep /proc/$!/comm; do :; done; echo bye")
    outcome = value(f"proc.run('sh', ['-c', {line!r}])", **SH)
    assert outcome == {"code": 0, "stdout": "bye\n", "stderr": ""}
    eventually(lambda: not survivors())


def test_jobs_go_on_across_rounds_and_end_with_the_run(llm):
    waiter = "echo ready; until [ -e go ]; do sleep 0.05; done; echo done >&2; exit 4"
    llm(
        block(
            f"[{waiter!r}, {TREE!r}, {TREE!r}].map((line) => proc.start('sh', ['-c', line])).join()"
        ),
        block("fs.write('go', ''); proc.kill(2); proc.log(1, { wait: 60 })"),
        block("JSON.stringify(proc.jobs().map((job) => [job.running, job.code]))"),
        block("proc.log(9)"),
        "Done.",
    )
    result = llmbox.ask("question", provider="gemini", mounts=[".:rw"], **SH)
    outputs = [each.output.strip() for each in result.rounds]
    assert outputs[:3] == ["1,2,3", "ready\ndone", "[[false,4],[false,null],[true,null]]"]
    assert "no job 9" in result.rounds[3].error
    assert [each.background for each in result.receipt.programs] == [True] * 3
    assert children() == []


def test_the_number_of_jobs_is_bounded_and_one_can_be_killed_at_once():
    script = """
        for (let n = 0; n < 20; n++) proc.kill(proc.start('sleep', ['600']));
        for (;;) proc.start('sleep', ['600'])"""
    assert "16 jobs are running" in failure(script, exec=["sleep"])


@pytest.mark.parametrize("signal", [2, 9])
def test_every_program_dies_with_llmbox(signal):
    script = f"proc.start('sh', ['-c', {TREE!r}]); proc.run('sh', ['-c', {TREE!r}])"
    command = [*COMMAND, "run", "-q", "--exec", "sh", "-e", script]
    with started(command, stdin=subprocess.DEVNULL) as process:
        eventually(lambda: len(sleepers(process.pid)) == 6)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal)
        process.wait(30)
    eventually(lambda: not any(map(is_alive, family)))


def test_starting_a_program_is_an_effect(llm):
    script, grants = "proc.run('sh', ['-c', 'echo >a'])", {"mounts": [".:rw"], **SH}
    assert llmbox.run(script, dry_run=True, **grants).receipt.skipped[0].target == "sh -c 'echo >a'"
    assert value("proc.log(proc.start('sh'))", dry_run=True, **grants) == ""
    llm(block(script), "A plan.")
    assert "plan mode" in llmbox.ask("q", plan=True, provider="gemini", **grants).rounds[0].error
    assert os.listdir() == []
    done = llmbox.run(script, **grants)
    assert "run sh -c 'echo >a' (exit status 0)" in exits(0, "history", done.id).stdout


def test_a_saved_job_keeps_what_its_program_may_need(llm, tmp_path):
    llm(block("proc.run('sh', ['-c', 'ls'])"), "Done.")
    llmbox.ask("q", provider="gemini", mounts=["."], env=["HOME"], http=True, save="j.js", **SH)
    command = f"cd {tmp_path} && llmbox run {tmp_path}/j.js --mount . --env HOME --exec sh\n"
    assert command in Path("j.js").read_text()


def test_a_chat_asks_first_and_keeps_jobs_between_turns(llm):
    llm(
        block("proc.start('sh', ['-c', 'echo he$()llo; sleep 600'])"),
        "One.",
        block("proc.jobs()"),
        "Two.",
    )
    with Terminal("--exec", "sh", "--provider", "gemini") as terminal:
        terminal.send("start it")
        terminal.expect("Allow it?")
        assert "undo` does not cover what it writes" in terminal.text
        terminal.type("y")
        for line, shown in [
            ("and now?", "running: true"), ("/jobs", "1  running"), ("/jobs 1", "hello"),
            ("/plan", "Running jobs keep"), ("/jobs kill 1", "Job 1: killed"),
        ]:  # fmt: skip
            terminal.send(line)
            terminal.expect(shown)
        assert sleepers(terminal.process.pid) == []


def test_a_program_cannot_redirect_a_mount_for_the_next_turn(llm):
    tree({"w/a": "", "data/b": "", "secret/c": ""})
    Path("w/link").symlink_to("../data")
    llm(block("proc.run('sh', ['-c', 'ln -sfn ../secret link'], { cwd: 'w' })"), "One.")
    flags = ["--exec", "sh", "--mount", "w:rw", "--mount", "w/link", "--yes"]
    with Terminal(*flags, "--provider", "gemini", columns=300) as terminal:
        terminal.send("first")
        terminal.expect("One.")
        terminal.send("second")
        terminal.expect("now leads to")


def test_a_job_waits_to_start_while_others_have_too_much_input_to_read(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_INPUT_MB", 3)
    start = "proc.start('sh', ['-c', {!r}], {{ input: 'x'.repeat(2e6) }})".format
    script = f"[{start('sleep 1')}, {start('wc -c')}, proc.log(2, {{ wait: 30 }}), proc.jobs()[0]]"
    _, _, counted, first = value(script, **SH)
    assert (counted.strip(), first["running"]) == ("2000000", False)
