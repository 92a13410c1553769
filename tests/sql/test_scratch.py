"""What a query spills to TMPDIR."""

import os
import subprocess
from pathlib import Path

import psutil
import pytest
from bubblewrap import needs_jail
from commands import exits
from driving import COMMAND, eventually, started

SPILLS = "fs.sql('select count(*), sum(r) from (select row_number() over (order by md5(range::varchar)) r from range(3e7::bigint))')"
SMALL = ["--mount", ".:rw", "--max-memory", "256"]


@pytest.fixture
def temporary(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(folder := tmp_path_factory.mktemp("temporary")))
    return folder


def test_what_a_killed_run_spilled_is_removed_by_the_next_and_a_live_runs_is_not(temporary):
    with started([*COMMAND, "run", "-e", SPILLS, *SMALL], stdin=subprocess.DEVNULL) as process:
        eventually(lambda: any(map(Path.is_file, temporary.rglob("*"))))
        family = [parent := psutil.Process(process.pid), *parent.children()]
        for each in family:
            each.suspend()
        exits(0, "run", "-e", "1")
        assert os.listdir(temporary)
        for each in family:
            each.kill()
    exits(0, "run", "-e", "1")
    assert os.listdir(temporary) == []


@pytest.mark.slow
@needs_jail
@pytest.mark.parametrize(
    "script",
    [SPILLS, *(f"fs.writeRows('a.{x}', Array({n}).fill({{a: 'x', b: 1}}))" for x, n in [("xlsx", 40_000), ("csv", 200_000)])],
)  # fmt: skip
def test_a_full_temporary_folder_is_named_as_the_cause(temporary, script):
    small = ["bwrap", "--dev-bind", "/", "/", "--size", "1000000", "--tmpfs", str(temporary)]
    done = subprocess.run(
        [*small, *COMMAND, "run", "-e", script, *SMALL],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
    )
    assert "(TMPDIR) is full" in done.stderr
    assert "--max-memory" not in done.stderr
