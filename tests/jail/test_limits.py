"""Every program here is bounded, and would end by itself if its limit failed."""

import sys

import pytest
from bubblewrap import needs_jail
from commands import exits
from driving import configure, linux_only, value
from forking import children

import llmbox

pytestmark = needs_jail
PYTHON = sys.executable
HOLD = "import time; held = b'x' * ({} << 20); time.sleep({})"
CROWD = "for n in $(seq 30); do (setsid sleep 20 &); done; sleep 20"


def sh(line, **grants):
    return value(f"proc.run('sh', ['-c', {line!r}])", exec=["sh", PYTHON], **grants)


@pytest.mark.parametrize(
    "line",
    [
        f'{PYTHON} -c "{HOLD.format(100, 20)}"',
        f'for n in 1 2 3 4; do {PYTHON} -c "{HOLD.format(25, 20)}" & done; wait',
        *(f"head -c 100M /dev/zero >{each}/big; sleep 20" for each in ("/tmp", "~", "/dev/shm")),
    ],
    ids=["one", "together", "tmp", "home", "shm"],
)
def test_a_jail_that_holds_too_much_memory_is_killed(line):
    configure("exec_max_memory = 64")
    with pytest.warns(RuntimeWarning, match="over 64 MB of memory; exec_max_memory in"):
        outcome = sh(f"echo up; {line}")
    assert (outcome["code"], outcome["stdout"], "timedOut" in outcome) == (None, "up\n", False)
    assert "exec_max_memory" in outcome["stderr"]


def test_reserved_space_pages_that_forks_share_and_threads_do_not_count():
    configure("exec_max_memory = 100\nexec_max_processes = 10")
    code = (
        "import mmap, os, threading, time; space = mmap.mmap(-1, 1 << 36, mmap.MAP_PRIVATE, 0)\n"
        "held = b'x' * (40 << 20); os.fork(); os.fork()\n"
        "for _ in range(20): threading.Thread(target=time.sleep, args=[0.6]).start()"
    )
    assert sh(f'{PYTHON} -c "{code}"', max_memory=32)["code"] == 0


def test_a_job_with_too_many_processes_is_killed_and_the_person_is_told():
    configure("exec_max_processes = 10")
    script = f"proc.log(proc.start('sh', ['-c', {CROWD!r}]), {{ wait: 30 }})"
    done = exits(0, "run", "-q", "--exec", "sh", "-e", script)
    assert "over 10 processes; exec_max_processes in" in done.stdout
    assert "llmbox: sh was killed for using over 10 processes" in done.stderr


def test_a_language_server_has_the_same_limits():
    configure("exec_max_processes = 10")
    with pytest.raises(llmbox.UsageError, match="it was killed for using over 10 processes"):
        llmbox.run("1", mounts=["."], lsp=[f"sh -c '{CROWD}'"])
    assert children() == []


def test_the_kernel_has_backstops_from_the_start():
    configure("exec_max_processes = 10")
    said = sh("cat /proc/self/oom_score_adj; grep processes /proc/self/limits")["stdout"].split()
    assert said[0] == "1000"
    assert int(said[4]) <= 10_010


@pytest.mark.parametrize("key", ["exec_max_memory", "exec_max_processes"])
@pytest.mark.parametrize(("given", "reason"), [("0", "at least 1"), ("'2G'", "a whole number")])
def test_a_bad_limit_is_named(key, given, reason):
    configure(f"{key} = {given}")
    with pytest.raises(llmbox.UsageError, match=f"{key} must be {reason}"):
        sh("true")


@linux_only
def test_where_apparmor_stops_bubblewrap_the_remedy_is_given(monkeypatch, tmp_path):
    from llmbox.jail import jail

    (bwrap := tmp_path / "bwrap").write_text("#!/bin/sh\necho 'setting up uid map' >&2; exit 1")
    bwrap.chmod(0o755)
    (tmp_path / "switch").write_text("1\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(jail, "APPARMOR_SWITCH", tmp_path / "switch")
    with pytest.raises(jail.NoJail, match=r"(?s)uid map.*apparmor_parser.*userns,"):
        jail.Jail()
