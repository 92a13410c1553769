import shutil
import sys
from pathlib import Path

import pytest
from bubblewrap import needs_jail
from driving import ROOT, block, tree
from forking import children

import llmbox
from llmbox.capabilities.lsp import diagnostics

pytestmark = needs_jail
BIN = Path(sys.executable).parent


@pytest.fixture
def pushing():
    shutil.copy(ROOT / "tests/language_server.py", "server.py")
    return {"mounts": [".:rw"], "lsp": [f"{sys.executable} server.py"]}


def test_two_real_servers_report_on_what_each_script_wrote(llm, tmp_path):
    tree({"old.py": "import os\n", "lib.py": "def f(x: str): ...\n"})
    model = llm(
        block(
            "fs.write('a b.py', 'from lib import f\\n\\nf(1)\\nnope()\\n'); fs.write('n', 'a b')"
        ),
        block("fs.read('old.py').length"),
        block("fs.edit('lib.py', 'str', 'int'); fs.edit('a b.py', 'nope()\\n', ''); boom"),
        "Done.",
    )
    servers = [f"{BIN}/ruff server", f"{BIN}/ty server"]
    result = llmbox.ask("question", provider="gemini", mounts=[".:rw"], lsp=servers)
    broken, idle, fixed = (each.output for each in result.rounds)
    for expected in (f"{tmp_path}/a b.py:4:1: error", "[F821]", "[invalid-argument-type]"):
        assert expected in broken
        assert expected in model.requests[1].texts[-1]
    assert ("old.py" in broken, "/n:" in broken, idle) == (False, False, "10\n")
    assert fixed == "".join(f"{each} found no problems.\n" for each in servers)
    assert children() == []


def test_pushed_warnings_are_reported_from_a_jail_that_cannot_write(pushing, tmp_path):
    result = llmbox.run("fs.write('a.txt', 'ok\\n' + 'TODO\\n'.repeat(25)); typeof proc", **pushing)
    lines = result.stderr.splitlines()
    assert lines[1] == f"{tmp_path}/a.txt:2:1: warning: writable: False"
    assert (len(lines), lines[-1].endswith("and 5 more"), result.stdout) == (
        22,
        True,
        "undefined\n",
    )


@pytest.mark.slow
def test_the_wait_is_bounded_and_a_death_is_told(pushing, monkeypatch):
    assert "out of cheese" in llmbox.run("fs.write('a.txt', 'CRASH')", **pushing).stderr
    monkeypatch.setattr(diagnostics, "WAIT_SECONDS", 0.5)
    assert "nothing came within" in llmbox.run("fs.write('a.txt', 'SILENCE')", **pushing).stderr


@pytest.mark.parametrize(
    ("line", "mounts", "reason"),
    [
        ("sh -c 'echo oops >&2'", ["."], "oops"),
        ("", ["."], "takes a command"),
        ("sh", [], "--mount"),
    ],
)
def test_a_server_that_cannot_start_stops_the_run(line, mounts, reason):
    with pytest.raises(llmbox.UsageError, match=reason):
        llmbox.run("1", mounts=mounts, lsp=[line])


@pytest.mark.slow
def test_a_slow_server_is_waited_for_and_doubt_is_said(pushing):
    with llmbox.Session(**pushing) as session:
        texts = ["TODO WAIT", "fine", "TODO PROGRESS WAIT BUSY", "PROGRESS"]
        said = [session.run(f"fs.write('a.txt', '{each}')").stderr for each in texts]
    expected = [
        "a.txt:1:1: warning",
        "maybe not checked",
        "a.txt:1:1: warning",
        "found no problems",
    ]
    assert [a in b for a, b in zip(expected, said, strict=True)] == [True] * 4
