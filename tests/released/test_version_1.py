"""version_1/ is an LLMBOX_HOME as that format was first written. Never regenerate it."""

import os
import shutil
from pathlib import Path

import pytest
from commands import exits
from driving import cli, report, tree

import llmbox


@pytest.fixture(autouse=True)
def home(own_world):
    stored = Path(__file__).with_name("version_1")
    return Path(shutil.copytree(stored, os.environ["LLMBOX_HOME"], dirs_exist_ok=True))


def test_its_runs_open_whole():
    ran, continued, asked = (report("history", each["id"]) for each in report("history"))
    assert (asked["prompt"], asked["answer"]) == ("how many errors?", "One, about a café.")
    assert asked["rounds"][1]["output"] == "ERROR café\n\n"
    assert asked["receipt"]["read"] == [{"path": "/srv/app/app.log", "bytes": 24}]
    assert asked["receipt"]["denied"][0]["target"] == ".env"
    assert (continued["answer"], continued["provider"]) == ({"n": 1}, "gemini")
    assert ran["receipt"]["written"][1]["action"] == "remove"
    assert exits(0, "usage").stdout.splitlines()[-1].split()[2:5] == ["2", "44", "28"]


def test_its_conversation_can_be_resumed(llm, provider):
    server = llm("Done.")
    llmbox.ask("and now?", resume=report("history")[1]["id"], provider=provider)
    assert server.requests[0].texts[-4:] == [
        "One, about a café.",
        "as JSON",
        '{"n": 1}',
        "and now?",
    ]


def test_its_journal_can_be_undone(home, tmp_path):
    [log] = home.glob("undo/*/log")
    log.write_text(log.read_text().replace("/srv/app", str(tmp_path)))
    tree({"etc/app.ini": "n=2\n", "new/a.txt": "a"})
    os.chmod("etc", 0o755)
    os.chmod("etc/app.ini", 0o644)
    assert cli("undo", "a264651c").returncode == 0
    files = {str(each): each.read_text() for each in Path().rglob("*") if each.is_file()}
    assert files == {"conf/app.ini": "n=1\n", "old.txt": "old\n"}
