"""The commands, flags, exit statuses and --json of version 0.1.0. More may be added."""

import json
import re
import signal
import subprocess

import pytest
from commands import exits
from driving import COMMAND, block, cli, report, started, tree

# Each flag with its other forms, "=" if it takes a value, and then any default.
SANDBOX = """--mount= --hide= --reveal= --http --allow-host= --env= --secret= --mcp= --exec= --lsp=
    --agents --skills,--no-skills:skills --timeout=:120 --max-memory=:2048 --dry-run
    --history,--no-history:history"""
MODEL = """--provider= --model= --base-url= --max-rounds=:10 --max-output=:16000 --system= --plan
    --preview,--no-preview:preview -c,--continue --resume= --image= --yes"""
FLAGS = {
    "": "--version --install-completion --show-completion",
    "ask": f"{SANDBOX} {MODEL} --schema= --save= --confirm --show-prompt --json -q,--quiet",
    "chat": f"{SANDBOX} {MODEL}",
    "run": f"{SANDBOX} -e,--eval= --confirm --json -q,--quiet",
    "serve": f"{SANDBOX} --max-output=:16000 -q,--quiet",
    "history": "-n,--limit=:20 --delete --delete-all --json",
    "usage": "",
    "undo": "",
    "doctor": "",
}
LISTS = ("read", "written", "requests", "calls", "programs", "agents", "denied", "skipped")
TOTALS = ("files_read", "bytes_read", "files_written", "bytes_written", *LISTS[2:])
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
NO_USAGE = dict.fromkeys(TOKENS, 0) | {"cost_usd": None}


@pytest.fixture(autouse=True)
def quickest_sdk(own_world, monkeypatch):
    monkeypatch.setenv("LLMBOX_PROVIDER", "gemini")


def flags_in(text):
    for entry in re.split(r"\n  (?=-)", text)[1:]:
        heading = re.split(r"  |\n", entry)[0]
        names = re.findall(r"(?<!\S)--?[a-z][a-z-]*", heading)
        takes_value = heading.split()[-1] not in names
        default = re.search(r"\[default:\s+([\w-]+)", entry)
        yield from ((name, names[-1], takes_value, default and default[1]) for name in names)


def assert_holds(found, expected):
    """Equal, but for fields that have been added."""
    if isinstance(expected, dict):
        for key in expected:
            assert_holds(found[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert (type(found), found) == (type(expected), expected)


def receipt(totals=(), **lists):
    empty = {name: [] for name in LISTS}
    return empty | lists | {"totals": dict.fromkeys(TOTALS, 0) | dict(totals)}


def outcome(*arguments):
    done = cli(*arguments, "--json")
    return done.returncode, json.loads(done.stdout)


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_has_its_flags_with_their_short_forms_and_defaults(command):
    text = exits(0, *command.split(), "-h").stdout
    assert text.startswith(f"Usage: llmbox {command}")
    found = {name: rest for name, *rest in flags_in(text)}
    for flag in [*FLAGS[command].split(), "-h,--help"]:
        forms, _, default = flag.partition(":")
        names = forms.rstrip("=").split(",")
        for name in names:
            assert found[name][:2] == [found[names[-1]][0], forms.endswith("=")], name
            assert not default or found[name][2] == default, name


def test_run_keeps_its_streams_apart_and_reads_a_file_and_a_pipe():
    tree({"job.js": "console.error('aside'); console.log(stdin.read()); 6 * 7"})
    done = cli("run", "job.js", "-q", input="piped")
    assert (done.returncode, done.stdout, done.stderr) == (0, "piped\n42\n", "aside\n")


def test_the_json_of_run(serve, tmp_path):
    tree({"a.txt": "abc", ".env": ""})
    server = serve({"/": "ok"})
    script = f"""fs.write("b.txt", fs.read("a.txt") + http.get("{server.url}/"));
        try {{ fs.read(".env") }} catch {{ console.error("aside") }}
        42"""
    status, found = outcome("run", "-e", script, "--mount", ".:rw", "--allow-host", server.host)
    files = {"files_read": 1, "bytes_read": 3, "files_written": 1, "bytes_written": 5}
    used = receipt(
        files | {"requests": 1, "denied": 1},
        read=[{"path": f"{tmp_path}/a.txt", "bytes": 3}],
        written=[{"path": f"{tmp_path}/b.txt", "bytes": 5, "action": "write"}],
        requests=[{"method": "GET", "url": f"{server.url}/", "status": 200}],
        denied=[{"action": "fs.read", "target": ".env"}],
    )
    rounds = [{"script": script, "output": "aside\n42\n", "error": None}]
    assert_holds(found, {"version": 1, "answer": "42\n", "rounds": rounds, "usage": NO_USAGE})
    assert_holds(found["receipt"], used)
    assert (status, "error" in found) == (0, False)
    assert re.fullmatch("[0-9a-f]{8}", found["id"])
    tree({"b.txt": "changed since"})
    assert cli("undo").returncode == 1


def test_the_json_of_ask_and_of_its_history(llm):
    llm(block("6 * 7"), "It is 42.")
    status, found = outcome("what", "is it?", "--model", "unpriced")
    rounds = [{"script": "6 * 7", "output": "42\n", "error": None}]
    usage = NO_USAGE | {"input_tokens": 22, "output_tokens": 14}
    assert_holds(found, {"version": 1, "answer": "It is 42.", "rounds": rounds, "usage": usage})
    assert_holds(found["receipt"], receipt())
    assert (status, "error" in found) == (0, False)
    [listed] = report("history", "-n", "1")
    assert_holds(listed, {"id": found["id"], "title": "what is it?", "outcome": "done"})
    assert isinstance(listed["started"], float)
    asked = {"prompt": "what is it?", "provider": "gemini", "model": "unpriced"}
    assert_holds(report("history", found["id"][:4]), found | asked)


def test_stdout_is_the_answer_alone_and_with_a_schema_the_json_holds_its_value(llm):
    server = llm(block("1"), "One.", '{"n": 1}')
    done = cli("how many?")
    assert (done.returncode, done.stdout) == (0, "One.\n")
    tree({"schema.json": '{"type": "object"}'})
    assert report("-c", "as JSON", "--schema", "schema.json")["answer"] == {"n": 1}
    assert server.requests[-1].texts[-2:] == ["One.", "as JSON"]


@pytest.mark.parametrize(
    ("status", "arguments", "replies", "rounds"),
    [
        (1, ["run", "-e", "console.log(1); throw 2"], [], [("1\n", "Uncaught 2")]),
        (2, ["run", "-e", "1", "--mount", "missing"], [], []),
        (2, ["go", "--no-such-flag"], [], []),
        (3, ["go", "--max-rounds", "1"], [block("1")] * 2, [("1\n", None)]),
        (4, ["go"], [401], []),
    ],
)
def test_a_failure_has_its_status_and_a_whole_object(llm, status, arguments, replies, rounds):
    llm(*replies)
    code, found = outcome(*arguments)
    rounds = [{"output": output, "error": error} for output, error in rounds]
    assert_holds(found, {"version": 1, "answer": None, "rounds": rounds, "receipt": receipt()})
    assert (code, type(found["error"]), type(found["id"])) == (status, str, str)
    assert found["usage"].keys() >= NO_USAGE.keys()


@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGHUP, 129), (signal.SIGINT, 130), (signal.SIGTERM, 143)]
)
def test_a_signal_has_its_status(sent, status):
    command = [*COMMAND, "run", "-q", "-e", "console.log('going'); for (;;) {}"]
    with started(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"going\n"
        process.send_signal(sent)
        assert process.wait(60) == status
