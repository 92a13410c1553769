"""The tutorial's commands, as they are typed, with a scripted model."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from driving import COMMAND, ROOT, block

REPLIES = [
    block("fs.logs('app.log', {level: 'error'}).reduce((n) => n + 1, 0)"),
    "There are 6 errors.",
    block("fs.compare('.')"),
    "A settings reload cut pay-2's database pool from 50 connections to 2 (payments.log:55).",
    block("""const count = fs.logs('app.log', {level: 'error', cursor: 'app'}).toArray().length;
        console.log(count, 'new errors'); process.exit(count ? 12 : 0)"""),
    "The check is ready.",
]


@pytest.mark.slow
def test_each_command_prints_what_the_page_shows(llm):
    shutil.copytree(ROOT / "examples", "examples")
    llm(*REPLIES)
    page = (ROOT / "docs/tutorial.md").read_text()
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", page, re.MULTILINE)
    assert len(steps) == 7
    for command, shown in steps:
        line = command.replace("llmbox", shlex.join(COMMAND), 1) + " 2>&1" * (";" not in command)
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        printed = done.stdout.replace(f"{os.getcwd()}/", "")
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))) + ".*", printed, re.S)
        assert "..." in shown or printed == shown
    assert "db.pool.size is 2" in Path("incident.html").read_text()
