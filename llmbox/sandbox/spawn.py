"""Starts a worker process. This imports little, so that it can run before anything else has."""

import os
import socket
import subprocess
import sys
from importlib.util import find_spec

_PACKAGES = ("llmbox", "py_mini_racer", "tree_sitter", "tree_sitter_javascript")
_START = "import sys; sys.path += sys.argv[1:]; import llmbox.sandbox.worker.main as w; w.main()"

Spawned = tuple[subprocess.Popen[bytes], socket.socket]
_early: list[Spawned] = []


def spawn_early() -> None:
    """Let the first worker load V8 while this process is still importing."""
    _early.append(spawn())


def spawn() -> Spawned:
    if _early:
        return _early.pop()
    ours, theirs = socket.socketpair()
    with theirs:
        # -I -S: only the folders named here are searched, and not the current one, which a script
        # may be able to write to. Its own session keeps it from the terminal and from Ctrl-C.
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _START, *_package_folders()],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            cwd="/",
            env={},
            start_new_session=True,
        )
    return process, ours


def _package_folders() -> list[str]:
    origins = [spec.origin for name in _PACKAGES if (spec := find_spec(name)) and spec.origin]
    return list(dict.fromkeys(os.path.dirname(os.path.dirname(origin)) for origin in origins))
