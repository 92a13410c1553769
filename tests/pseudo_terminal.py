"""Runs llmbox on a real pseudo-terminal, and reads the screen as a person would."""

import fcntl
import os
import select
import subprocess
import termios
from functools import partial

import pyte
from driving import COMMAND, eventually


class Terminal:
    def __init__(self, *arguments, columns=100, rows=40, **streams):
        self._ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (rows, columns))
        self._screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self._screen.write_process_input = self.type
        self._emulator = pyte.ByteStream(self._screen)
        self.raw, self._text = b"", ""
        size = {"COLUMNS": str(columns), "LINES": str(rows)}
        self.process = subprocess.Popen(
            [*COMMAND, *arguments],
            **{"stdin": theirs, "stdout": theirs, "stderr": theirs} | streams,
            env=os.environ | {"TERM": "xterm-256color"} | size,
            start_new_session=True,
            preexec_fn=partial(fcntl.ioctl, 2, termios.TIOCSCTTY, 0),
        )
        self._theirs = theirs

    @property
    def text(self):
        """The scrollback and the screen."""
        if select.select([self._ours], [], [], 0)[0]:
            self._text = self._read()
        return self._text

    def _read(self):
        while select.select([self._ours], [], [], 0)[0]:
            data = os.read(self._ours, 65536)
            self.raw += data
            self._emulator.feed(data)
        columns, rows = range(self._screen.columns), range(self._screen.lines)
        lines = [*self._screen.history.top, *map(self._screen.buffer.__getitem__, rows)]
        return "\n".join("".join(x[at].data for at in columns).rstrip() for x in lines).rstrip()

    @property
    def cursor_is_hidden(self):
        return self._screen.cursor.hidden

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def expect(self, text, times=1):
        try:
            eventually(lambda: self.text.count(text) >= times)
        except AssertionError:
            raise AssertionError(f"{text!r} never appeared in:\n{self.text}") from None

    def send(self, line):
        """At a chat's prompt, once that is waiting."""
        self.await_prompt()
        before = self.text
        self.type(f"{line}\r")
        eventually(lambda: self.text != before and not self.text.endswith(f"> {line}"))

    def await_prompt(self):
        try:
            eventually(lambda: self.text.endswith(("\n>", "\nplan>")))
        except AssertionError:
            raise AssertionError(f"no prompt in:\n{self.text}") from None

    def finish(self):
        eventually(lambda: self.text is not None and self.process.poll() is not None)
        assert self.text is not None
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()
        os.close(self._ours)
        os.close(self._theirs)
