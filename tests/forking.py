"""Starts llmbox's processes by forking one that has done their importing.

The tests start thousands, and importing is most of what each costs. A forked one runs the same
code, and is this process's own child. The workers and readers of a command are started as usual,
and so is everything in a test that is marked `unforked`, with `--unforked`, or off Linux.
"""

import ctypes
import inspect
import os
import pickle
import resource
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import psutil

_SERVER = Path(__file__).with_name("fork_server.py")
_COMMAND_IMPORTS = """
import anthropic, genai_prices.data, google.genai, mcp.client.stdio, mcp.server, openai
import llmbox.cli.app, llmbox.cli.chat.main, llmbox.cli.render.terminal, llmbox.agent.review
import llmbox.capabilities.fs.host, llmbox.capabilities.http.host, llmbox.history.undo
import openai.resources.chat, openai.resources.responses
"""
_COMMANDS = ("-P",), _COMMAND_IMPORTS, ()
# No library that is loaded under the locks: that it gets past them is to be tested.
_LOADED_FIRST = {
    "worker.main": "engine = program.Engine(); "  # and V8::InitializeICU, which reads 10 MB
    "engine.library._ZN2v82V813InitializeICUEPKc(f'{engine._folder}/icudtl.dat'.encode())",
    "reader.main": "import llmbox.preview.profiles, llmbox.logs.cursors",
    "sql.main": "import llmbox.sql.running",
}
_PR_SET_CHILD_SUBREAPER = 36

_execute = subprocess.Popen._execute_child
_servers = {}
_lock = threading.Lock()


def _settled_at_start(environment):
    """What a process cannot take on after it has started."""
    limits = [resource.RLIMIT_AS, resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE]
    names = [each for each in environment if each.startswith(("PYTHON", "LC_", "LANG"))]
    return [*map(resource.getrlimit, limits)], {each: environment[each] for each in names}


_USUAL = _settled_at_start(os.environ)


class Server:
    def __init__(self, flags, imports, arguments, environment):
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            command = [sys.executable, *flags, _SERVER, imports, *arguments]
            self.process = subprocess.Popen(
                command, stdin=theirs, stdout=subprocess.DEVNULL, cwd="/", env=environment
            )

    def fork(self, request, descriptors):
        with _adopting_orphans():
            socket.send_fds(self._socket, [pickle.dumps(request)], descriptors)
            return int(self._socket.recv(32))

    def close(self):
        self._socket.close()
        self.process.wait()


@contextmanager
def _adopting_orphans():
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        yield
    finally:
        prctl(_PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def _plan(command, environment):
    """How to start its server, the code to run, and sys.argv; or None, for any other program."""
    limits, variables = _settled_at_start(environment)
    if command[:1] != [sys.executable] or limits != _USUAL[0]:
        return None
    match command[1:]:
        case ["-m", "llmbox", *arguments] if variables == _USUAL[1]:
            return _COMMANDS, "from llmbox.cli import main; main()", ["llmbox", *arguments]
        case [script, *_] if script == str(_SERVER.with_name("mcp_server.py")):
            return (
                _COMMANDS,
                f"import runpy; runpy.run_path({script!r}, {{}}, '__main__')",
                command[1:],
            )
        case ["-I", "-S", "-c", code, buffer, *folders] if code.endswith("program.main()"):
            more = [each for name, each in _LOADED_FIRST.items() if name in code]
            imports = code.replace("program.main()", "".join(more))
            return (("-I", "-S"), imports, ("", *folders)), "program.main()", ["-c", buffer]
    return None


def execute(popen, *arguments):
    """In place of Popen._execute_child."""
    call = inspect.signature(_execute).bind(popen, *arguments).arguments
    environment = dict(os.environ if call["env"] is None else call["env"])
    command = [] if isinstance(call["args"], str) else [*map(os.fsdecode, call["args"])]
    if not (plan := _plan(command, environment)):
        return _execute(popen, *arguments)
    kind, code, argv = plan
    streams = enumerate([call["p2cread"], call["c2pwrite"], call["errwrite"]])
    given = {number: number if each == -1 else each for number, each in streams}
    given |= {each: each for each in call["pass_fds"]}
    request = {
        "code": code,
        "argv": argv,
        "numbers": [*given],
        "environment": environment,
        "folder": os.path.abspath(call["cwd"] or "."),
        "umask": int(Path("/proc/self/status").read_text().split("Umask:")[1].split()[0], 8),
        "new_session": call["start_new_session"],
        "prepare": call["preexec_fn"],
    }
    with _lock:
        if kind not in _servers:
            _servers[kind] = Server(*kind, _USUAL[1] if kind is _COMMANDS else {})
        popen.pid = _servers[kind].fork(request, [*given.values()])
    popen._child_created = True
    ends = "p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite"
    return popen._close_pipe_fds(*map(call.get, ends))


def children():
    """This process's, but for the servers."""
    servers = {each.process.pid for each in _servers.values()}
    return [each for each in psutil.Process().children() if each.pid not in servers]


def close():
    while _servers:
        _servers.popitem()[1].close()
