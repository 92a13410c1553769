"""A worker's life: load, lock itself in, say that it is ready, run one script, be killed."""

import json
import os
import re
import resource
import sys

from llmbox.sandbox.worker import confinement
from llmbox.sandbox.worker.channel import Channel
from llmbox.sandbox.worker.engine import Engine, Isolate, JavaScriptError
from llmbox.sandbox.worker.rewrite import as_function
from llmbox.sandbox.worker.shared_buffer import SharedBuffer


class Worker:
    def __init__(self, channel: Channel, buffer: SharedBuffer | None = None) -> None:
        self._channel = channel
        self._parent = os.getppid()
        engine = Engine()
        setup, _ = channel.receive()
        engine.start(setup["max_memory"])

        landlock = confinement.deny_files()  # before the isolate's thread, which inherits it
        self._isolate = Isolate(engine, self._transfer, self._die_with_parent)
        boot = self._isolate.evaluate(setup["modules"].pop("runtime/boot"))
        settings = self._isolate.evaluate(f"({json.dumps(setup)})")
        self._runtime = self._isolate.call(boot, self._isolate.callback, settings)
        self._memory = self._isolate.share(self._export("buffer"))
        if buffer:
            buffer.lay_over(self._memory)
            buffer.close_descriptors()
        os.close(2)  # the parent reads it only to explain a failed start
        seccomp = confinement.deny_system_calls()
        channel.send({"v8": engine.version, "landlock": landlock, "seccomp": seccomp})

    def run(self) -> None:
        start, step = self._export("start"), self._export("step")
        header, script = self._channel.receive()
        try:
            function = self._isolate.evaluate(as_function(script, header["values"]))
        except JavaScriptError as error:
            message = _syntax_error(str(error), script)
            self._channel.send({"type": "end", "failed": True}, message.encode())
            return
        self._isolate.call(start, function, self._isolate.evaluate(f"({json.dumps(header)})"))
        self._isolate.call_until_false(step)

    def _export(self, name: str) -> int:
        return self._isolate.call(self._isolate.evaluate(f"all => all.{name}"), self._runtime)

    def _transfer(self) -> None:
        try:
            self._channel.transfer(self._memory)
        except (OSError, EOFError):
            os._exit(1)

    def _die_with_parent(self) -> None:
        if os.getppid() != self._parent:
            os._exit(1)


def _syntax_error(report: str, script: bytes) -> str:
    found = re.match(r"[^:]*:(\d+): (.*)", report)
    if not found:
        return report
    if int(found[1]) > script.count(b"\n") + 1:  # V8 got as far as the wrapper around the script
        return "SyntaxError: Unexpected end of script: a bracket or quote is not matched"
    return f"{found[2]}\n    at script.js:{found[1]}"


def main() -> None:
    """The socket is standard input. The first argument is the buffer's descriptor, if any."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.environ.update(TZ="UTC", LC_ALL="en_US.UTF-8")  # dates and numbers print alike everywhere
    buffer = SharedBuffer(int(sys.argv[1])) if sys.argv[1] else None
    worker = Worker(Channel(0, buffer), buffer)
    try:
        worker.run()
    finally:
        os._exit(0)  # V8 can hang an ordinary exit
