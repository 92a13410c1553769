import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from commands import exits
from driving import COMMAND, block, cli, eventually, is_alive, started, tree
from fake_llm import Reply
from pseudo_terminal import Terminal

PER_HOUR = """
const hours = {};
for (const line of fs.read("app.log").split("\\n")) {
  if (line.includes("ERROR")) hours[line.slice(0, 2)] = (hours[line.slice(0, 2)] ?? 0) + 1;
}
hours"""


@pytest.mark.parametrize("choice", [[], ["--provider", "gemini"]])
def test_the_answer_is_alone_on_stdout_and_the_work_is_on_stderr(llm, choice, tmp_path):
    tree({"myapp/app.log": "09:01 ERROR a\n09:02 INFO b\n09:03 ERROR c\n"})
    llm(f"Counting.\n{block(PER_HOUR)}\nIt is 7.", "Two at nine.")
    done = cli(*choice, "count ERROR lines per hour in app.log", "--mount", f"{tmp_path}/myapp:ro")
    assert (done.returncode, done.stdout) == (0, "Two at nine.\n")
    assert done.stderr.startswith(
        f"Counting.\n--- script 1\n{PER_HOUR}\n--- output\n{{ '09': 2 }}\n"
    )
    assert "It is 7." not in done.stderr


def test_an_internal_api_is_called_with_a_granted_key(llm, serve, monkeypatch):
    monkeypatch.setenv("INTERNAL_API_KEY", "k")
    api = serve({"/": lambda request: f'{{"key": "{request.headers["x-key"]}"}}'})
    script = f"JSON.parse(http.get('{api.url}', {{ 'X-Key': env.get('INTERNAL_API_KEY') }}))"
    llm(block(script), "Done.")
    done = exits(0, "call the internal API", "--http", "--env", "INTERNAL_API_KEY")
    assert "{ key: 'k' }" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "prompt"),
    [
        (["how", "-q", "many", "lines"], "how many lines"),
        (["ask", "run", "-q"], "run"),
        (["-q", "run"], "run"),
        (["run the numbers", "-q"], "run the numbers"),
        (["-q", "--", "--help"], "--help"),
    ],
)
def test_words_are_joined_and_a_command_is_only_the_whole_first_argument(llm, arguments, prompt):
    server = llm(block("1"), "Done.")
    done = (
        exits(0, *arguments, "--provider", "gemini")
        if "--" not in arguments
        else exits(0, *arguments)
    )
    assert (done.stdout, done.stderr, server.requests[0].texts) == ("Done.\n", "", [prompt])


@pytest.mark.parametrize(
    ("script", "arguments", "status", "message"),
    [
        ([], [], 2, "The prompt is empty"),
        ([], ["hi", "--no-such-flag"], 2, "--no-such-flag"),
        ([], ["hi", "--max-rounds", "0"], 2, "--max-rounds"),
        ([], ["hi", "--mount", "missing"], 2, "missing"),
        ([block("1")] * 2, ["hi", "--max-rounds", "1"], 3, "No answer"),
        ([401], ["hi", "-q"], 4, "HTTP 401"),
    ],
)
def test_each_failure_has_its_status_and_no_traceback(llm, script, arguments, status, message):
    llm(*script)
    done = cli("--provider", "gemini", *arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_the_prompt_gives_the_persons_time_zone(llm, monkeypatch):
    server = llm("Done.")
    monkeypatch.setenv("TZ", "JST-9")
    exits(0, "hi", "--provider", "gemini")
    assert "JST (UTC+0900)" in server.requests[0].system


@pytest.mark.parametrize("waiting_for", ["model", "script"])
def test_ctrl_c_stops_the_run_and_leaves_no_process(llm, waiting_for):
    busy = block("fs.write('started', ''); for (;;) {}")
    server = llm(Reply(busy, delay=600 if waiting_for == "model" else 0))
    command = [*COMMAND, "hi", "--mount", ".:rw", "--provider", "gemini", "-q"]
    with started(command, stderr=subprocess.PIPE) as process:
        eventually(lambda: server.requests if waiting_for == "model" else Path("started").exists())
        workers = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"")
    assert workers
    assert not any(map(is_alive, workers))


def test_a_terminal_gets_a_spinner_and_colour_and_then_only_the_transcript(llm):
    llm(Reply(f"Let me see.\n{block('const n = 6 * 7; n')}\nInvented.", delay=0.5), "It is 42.")
    with Terminal("hi", "--provider", "gemini") as terminal:
        terminal.expect("Thinking")
        assert terminal.finish() == 0
        transcript = "Let me see.\nScript 1\n  const n = 6 * 7; n\nOutput\n  42\n\nIt is 42."
        assert terminal.text.startswith(transcript)
        assert b"\x1b[34mconst" in terminal.raw
        assert not terminal.cursor_is_hidden


def test_control_sequences_reach_neither_a_terminal_nor_a_pipe(llm):
    hostile = "\x1b]0;title\x07\x9b2J\u202e[red]"
    script = [
        f"{hostile}\n{block(f'console.log(`{hostile}`); throw new Error(`{hostile}`)')}",
        hostile,
    ]
    llm(*script, *script)
    done = exits(0, "hi", "--provider", "gemini")
    with Terminal("hi", "--provider", "gemini") as terminal:
        assert terminal.finish() == 0
    for seen in (done.stdout, done.stderr, terminal.raw.decode()):
        assert r"\x1b]0;title\x07\x9b2J\u202e[red]" in seen
        assert not any(mark in seen for mark in ("\x1b]", "\x07", "\x9b", "\u202e"))


def test_an_unset_variable_gets_a_hint(llm):
    llm(lambda _: "Done.")
    done = exits(0, "hello", "--env", "NOT_SET_ANYWHERE", "--provider", "gemini")
    assert "NOT_SET_ANYWHERE: it is not set" in done.stderr
