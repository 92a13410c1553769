"""A session's language servers."""

import asyncio
import os
from collections.abc import Mapping, Sequence

from llmbox.capabilities.lsp.command_line import CommandLine
from llmbox.capabilities.lsp.diagnostics import Diagnostics
from llmbox.capabilities.lsp.language_server import LanguageServer, Unresponsive
from llmbox.capabilities.protocol import Scope
from llmbox.config.variables import Variables
from llmbox.errors import CallError, UsageError
from llmbox.jail.jail import Command
from llmbox.jail.programs import JailedPrograms
from llmbox.jail.workspace import Workspace
from llmbox.sources.mounts.mounts import Mounts


class Servers:
    def __init__(self) -> None:
        self._all: dict[CommandLine, LanguageServer] = {}
        self._roots: list[str] = []

    async def start(self, lines: Sequence[CommandLine], scope: Scope) -> Diagnostics:
        """Any that is not running; or all, if the mounts have changed."""
        if not ((mounts := scope.own.get(Mounts)) and mounts.all):
            raise UsageError("--lsp checks the files that scripts write, so it needs a --mount.")
        jailed, workspace = scope.session.one(JailedPrograms), Workspace(mounts)
        programs = jailed.find([each.program for each in lines], "--lsp", mounts)
        roots = [each.real for each in mounts.all]
        for line, server in list(self._all.items()):
            if server.is_gone or roots != self._roots:
                await self._all.pop(line).aclose()
        self._roots = roots
        variables: Mapping[str, str] = (scope.run.get(Variables) or Variables({})).plain
        for line, program in zip(lines, programs, strict=True):
            if line not in self._all:
                command = Command(program, line.arguments, workspace.folder(None), variables, False)
                await self._start(line, command, jailed, workspace)
        return Diagnostics([*self._all.values()], workspace, mounts.take_changed)

    async def aclose(self) -> None:
        await asyncio.gather(*(each.aclose() for each in self._all.values()))

    async def _start(
        self, line: CommandLine, command: Command, jailed: JailedPrograms, workspace: Workspace
    ) -> None:
        try:
            process = await jailed.jail.start(command, workspace, jailed.runnable, has_input=True)
            server = self._all[line] = LanguageServer(line.text, command.program.path, process)
            await server.initialize([each for each in self._roots if os.path.isdir(each)])
        except (CallError, Unresponsive) as error:
            if failed := self._all.pop(line, None):
                await failed.aclose()
            raise UsageError(f"--lsp {line.text!r} did not start: {error}") from error
