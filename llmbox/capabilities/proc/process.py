"""A running jail. It has its own process ids, so killing its first process kills all of them."""

import asyncio
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from typing import Self

import psutil

from llmbox.sandbox.capability import CallError


class Process:
    def __init__(self, bwrap: asyncio.subprocess.Process, status: int) -> None:
        assert bwrap.stdout and bwrap.stderr
        self.stdin, self.stdout, self.stderr = bwrap.stdin, bwrap.stdout, bwrap.stderr
        self._bwrap = bwrap
        self._first: psutil.Process | None = None
        self.was_killed = False
        self._watching = asyncio.create_task(self._watch(status))

    @classmethod
    async def start(
        cls, bwrap: Sequence[str], command: Sequence[str], descriptors: list[int], has_input: bool
    ) -> Self:
        status, theirs = os.pipe()
        try:
            started = await asyncio.create_subprocess_exec(
                *(*bwrap, "--json-status-fd", str(theirs), "--", *command),
                stdin=PIPE if has_input else DEVNULL,
                stdout=PIPE,
                stderr=PIPE,
                pass_fds=[theirs, *descriptors],
                cwd="/",
                env={},
                start_new_session=True,  # Ctrl-C is for llmbox
            )
        except BaseException as error:
            os.close(status)
            if isinstance(error, OSError):
                raise CallError("ERR_JAIL", f"It cannot be started: {error.strerror}") from error
            raise
        finally:
            os.close(theirs)
        return cls(started, status)

    def kill(self) -> None:
        self.was_killed |= not self._watching.done()
        if self._first:  # otherwise, as soon as it is known
            with suppress(psutil.Error):
                self._first.kill()

    async def wait(self) -> int | None:
        """Its exit status; or None if it was killed or never began. Its output must be read."""
        return await asyncio.shield(self._watching)

    async def _watch(self, status: int) -> int | None:
        reports, code = asyncio.StreamReader(), None
        with open(status, "rb") as pipe:
            transport, _ = await asyncio.get_running_loop().connect_read_pipe(
                lambda: asyncio.StreamReaderProtocol(reports), pipe
            )
            async for line in reports:
                code = (report := json.loads(line)).get("exit-code")
                if "child-pid" in report:
                    with suppress(psutil.Error):
                        self._first = psutil.Process(report["child-pid"])
                    if self.was_killed:
                        self.kill()
            transport.close()
        if self.stdin:
            self.stdin.close()
        await self._bwrap.wait()
        return None if self.was_killed else code
