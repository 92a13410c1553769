import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from driving import COMMAND, eventually, is_alive, linux_only, started, tree, value

# The real worker, with Python standing in for code that has broken out of V8: on the isolate's
# thread and on the main one, it tries a file and a listener that the test made.
BREAKOUT = """
import encodings.idna, json, os, socket, sys, threading
from llmbox.sandbox.worker import confinement, main
file, port, switched_off = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
for layer in switched_off:
    setattr(confinement, layer, lambda: False)

def denied(action):
    try:
        action()
    except PermissionError:
        return True
    return False

def attempt(*_):
    actions = {
        "read": lambda: os.open(file, os.O_RDONLY),
        "write": lambda: os.open(file, os.O_WRONLY),
        "connect": lambda: socket.socket().connect(("127.0.0.1", port)),
    }
    found[threading.get_native_id()] = [name for name, action in actions.items() if denied(action)]

class Parent:
    def receive(self):
        probe = "(f => ({ buffer: new ArrayBuffer(1024), ok: f() }))"
        return {"max_memory": 256, "modules": {"runtime/boot": probe}}, b""
    def send(self, report):
        found["report"] = report

found = {}
main.Worker._transfer = lambda self: attempt()
worker = main.Worker(Parent())
found = {"report": found["report"]}
worker._isolate.call(worker._isolate.callback)
attempt()
os.write(1, json.dumps(found).encode())
os._exit(0)
"""


def break_out(*switched_off):
    tree({"bait.txt": "bait"})
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = ["bait.txt", str(listener.getsockname()[1]), *switched_off]
        found = json.loads(subprocess.check_output([sys.executable, "-c", BREAKOUT, *arguments]))
    return found.pop("report"), list(found.values())


@linux_only
@pytest.mark.parametrize("off", [(), ("deny_files",), ("deny_system_calls",)])
def test_each_layer_alone_denies_files_and_connections_in_every_thread(off):
    report, threads = break_out(*off)
    if not (report["landlock"] or report["seccomp"] or os.environ.get("CI")):
        pytest.skip("this kernel lacks the layer")
    assert threads == [["read", "write", "connect"]] * 2


@linux_only
def test_without_the_layers_the_same_attempts_succeed():
    assert break_out("deny_files", "deny_system_calls")[1] == [[], []]


@pytest.fixture
def running():
    """A real llmbox in the middle of a script, and its worker."""
    command = [*COMMAND, "run", "-e", "console.log('started'); for (;;) {}"]
    environment = os.environ | {"ANTHROPIC_API_KEY": "secret"}
    with started(command, stdout=subprocess.PIPE, env=environment) as parent:
        assert parent.stdout.readline() == b"started\n"
        [worker] = psutil.Process(parent.pid).children()
        yield parent, worker


@linux_only
@pytest.mark.unforked
def test_a_running_worker_has_no_environment_one_socket_and_a_filter_on_every_thread(running):
    _, worker = running
    process = Path(f"/proc/{worker.pid}")
    assert (process / "environ").read_bytes() == b""
    opened = [os.readlink(each).partition(":")[0] for each in (process / "fd").iterdir()]
    assert sorted(each for each in opened if "icudtl" not in each) == ["/dev/null", "socket"]
    statuses = [(task / "status").read_text() for task in (process / "task").iterdir()]
    assert len(statuses) == 2
    assert all("Seccomp:\t2" in each and "NoNewPrivs:\t1" in each for each in statuses)


@pytest.mark.unforked
def test_the_worker_dies_when_its_parent_is_killed(running):
    parent, worker = running
    parent.kill()
    eventually(lambda: not is_alive(worker))


@pytest.mark.unforked
def test_the_worker_imports_nothing_from_the_current_folder():
    tree({f"{name}.py": "raise SystemExit(9)" for name in ("tree_sitter", "psutil", "typer")})
    assert subprocess.check_output([*COMMAND, "run", "-e", "1"]) == b"1\n"


def test_each_script_gets_a_fresh_isolate():
    assert value("globalThis.left = 1") == 1
    assert value("typeof left") == "undefined"
