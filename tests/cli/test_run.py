import re
import subprocess

import pytest
from commands import exits
from driving import COMMAND, cli, linux_only, started, tree
from pseudo_terminal import Terminal


def test_logs_and_the_last_value_go_to_stdout_and_warnings_to_stderr():
    done = cli("run", "-qe", "console.log('a'); console.warn('b'); console.error('c'); [1]")
    assert (done.returncode, done.stdout, done.stderr) == (0, "a\n[ 1 ]\n", "b\nc\n")


def test_output_is_not_capped():
    shown = exits(0, "run", "-e", "'x'.repeat(3e6)").stdout
    assert (len(shown), shown.lstrip("x")) == (3_000_001, "\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_file_runs_however_it_was_saved(encoding):
    tree({"job.js": "const a = 'é';\r\na\r\n".encode(encoding)})
    assert exits(0, "run", "job.js").stdout == "é\n"


def test_a_failed_script_keeps_its_output_and_exits_1():
    done = cli("run", "-e", "console.log('a');\nthrow new Error('boom')")
    assert (done.returncode, done.stdout) == (1, "a\n")
    assert "Error: boom\n    at script.js:2" in done.stderr


@pytest.mark.parametrize("arguments", [[], ["missing.js"], ["a.js", "-e", "1"], ["."]])
def test_anything_but_one_script_is_a_usage_error(arguments):
    assert cli("run", *arguments).returncode == 2


def test_control_characters_are_data_in_a_pipe_but_never_reach_a_terminal():
    script = r"'\x1b[2Ja\r'"
    assert exits(0, "run", "-e", script, text=False).stdout == b"\x1b[2Ja\r\n"
    with Terminal("run", "-e", script) as terminal:
        assert terminal.finish() == 0
    assert b"\x1b[2J" not in terminal.raw
    assert rb"\x1b[2Ja" in terminal.raw


def test_a_closed_pipe_ends_the_script_quietly():
    command = [*COMMAND, "run", "-qe", "for (;;) console.log('y')"]
    with started(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"y\n"
        process.stdout.close()
        process.wait(30)
        assert process.stderr.read() == b""


@linux_only
def test_doctor_reports_keys_and_layers_but_no_keys_value(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "hunter2")
    report = " ".join(exits(0, "doctor").stdout.split())
    assert "GEMINI_API_KEY found OPENAI_API_KEY not set" in report
    assert "seccomp on" in report
    assert "hunter2" not in report


def test_a_newcomers_slips_are_answered_with_the_way_out():
    tree({"a/x.log": "", "b/y.log": ""})
    assert "Usage: llmbox" in exits(0, "help").stdout
    assert "use -e" in exits(2, "run", "fs.list()").stderr
    assert "data for scripts" in exits(2, input="what is 2 + 2?").stderr
    assert (
        "full path"
        in exits(1, "run", "-e", "fs.read('x.log')", "--mount", "a", "--mount", "b").stderr
    )


def test_on_a_pipe_the_last_value_is_whole():
    script = "({a: {b: {c: {d: Array.from({length: 150}, (_, n) => n)}}}, s: 'x'.repeat(20_000)})"
    shown = cli("run", "-e", script).stdout
    assert re.findall(r"\d+", shown) == [*map(str, range(150))]
    assert shown.count("x") == 20_000
