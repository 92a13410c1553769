"""A session's jail, and the programs that were granted for it."""

import os
from collections.abc import Sequence
from contextlib import suppress

from llmbox.errors import CallError, UsageError
from llmbox.jail.installation import Program
from llmbox.jail.jail import Jail
from llmbox.jail.limits import JailLimits
from llmbox.sources.mounts.mounts import Hidden, Mounts


class JailedPrograms:
    def __init__(self) -> None:
        self.jail = Jail(JailLimits.from_settings())
        self.runnable: list[Program] = []  # those that any other may start
        self._found: dict[str, Program] = {}
        self._mounted: dict[str, str] = {}

    def find(self, names: Sequence[str], flag: str, mounts: Mounts) -> list[Program]:
        """Each is looked up once, before any script can have changed a link or a #! line."""
        for each in mounts.all:  # a program may since have changed a link on the way to it
            if self._mounted.setdefault(each.path, each.real) != each.real:
                raise UsageError(f"The mount {each.path} now leads to {each.real}. Start again.")
        with suppress(CallError):
            mounts.check_writable(bwrap := self.jail.bwrap, bwrap, bwrap)
            raise UsageError(f"Scripts could replace {bwrap}, the jail. Mount less as :rw.")
        for name in names:
            if name not in self._found:
                self._found[name] = Program.find(name, flag, [each.real for each in mounts.all])
            _require_visible(self._found[name], mounts)
        return [self._found[name] for name in names]


def _require_visible(program: Program, mounts: Mounts) -> None:
    folder = os.path.dirname(program.path)
    with suppress(CallError):
        try:
            mounts.check(folder, os.path.realpath(folder), folder)
        except Hidden as error:
            raise UsageError(f"{program.name} cannot run: {error.reason}.") from error
