"""Starts a confined child. This imports little, so that it can run before anything else has."""

import fcntl
import os
import resource
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

from llmbox.sandbox.worker.shared_buffer import BUFFER_SIZE, SharedBuffer

_START = "import sys; sys.path += sys.argv[2:]; import {} as program; program.main()"


class Program(NamedTuple):
    module: str
    packages: tuple[str, ...]  # all that it may import, besides the standard library


WORKER = Program(
    "llmbox.sandbox.worker.main",
    ("llmbox", "py_mini_racer", "tree_sitter", "tree_sitter_javascript", "ada_url", "cffi"),
)


class Spawned(NamedTuple):
    process: subprocess.Popen[bytes]
    connection: socket.socket
    buffer: SharedBuffer | None


_early: list[Spawned] = []


def spawn_early() -> None:
    """Let the first worker load V8 while this process is still importing."""
    _early.append(spawn(WORKER))


def spawn(program: Program, stdout: int = subprocess.DEVNULL) -> Spawned:
    """Its standard input is the socket, and its first argument the buffer's descriptor, if any."""
    if _early and program is WORKER:
        return _early.pop()
    ours, theirs = socket.socketpair()
    with theirs, _shared_memory() as shared:
        # -I -S: only the folders named here are searched, and not the current one, which a script
        # may be able to write to. Its own session keeps it from the terminal and from Ctrl-C.
        python = [sys.executable, "-I", "-S", "-c", _START.format(program.module)]
        process = subprocess.Popen(
            [*python, str(shared or ""), *_folders_holding(program.packages)],
            pass_fds=[shared] if shared else [],
            stdin=theirs.fileno(),
            stdout=stdout,
            stderr=subprocess.PIPE,
            cwd="/",
            env={},
            start_new_session=True,
        )
        return Spawned(process, ours, SharedBuffer(shared) if shared else None)


@contextmanager
def _shared_memory() -> Iterator[int | None]:
    most = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    if not hasattr(os, "memfd_create") or 0 <= most < BUFFER_SIZE:  # the socket is only slower
        yield None
        return
    descriptor = os.memfd_create("llmbox", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
    try:
        os.ftruncate(descriptor, BUFFER_SIZE)
        fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)  # or we could be crashed
        yield descriptor
    finally:
        os.close(descriptor)


@cache
def _folders_holding(packages: tuple[str, ...]) -> list[str]:
    specs = filter(None, map(find_spec, packages))
    places = (
        each for spec in specs for each in spec.submodule_search_locations or [spec.origin or ""]
    )
    return list(dict.fromkeys(os.path.dirname(each) for each in places if each))
