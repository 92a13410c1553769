"""Grants in, capabilities out; and back again, from what a script used to the flags it needs.

A run imports only what it uses, which is why the imports here are inside functions.
"""

import os
from typing import TYPE_CHECKING

from llmbox.capabilities.gate import Gate
from llmbox.capabilities.node.host import NodeLookAlikes
from llmbox.capabilities.reading.host import Reading
from llmbox.capabilities.secrets import read_secrets
from llmbox.options import Grants
from llmbox.sandbox.capability import Capability
from llmbox.sandbox.masking import Mask

if TYPE_CHECKING:
    from llmbox.capabilities.env.host import Environment
    from llmbox.capabilities.fs.host import Files
    from llmbox.capabilities.http.host import Http
    from llmbox.capabilities.stdin.host import StandardInput

_HOW_TO_GRANT = {"fs": "--mount PATH", "env": "--env VAR", "stdin": "a pipe"}
_HOW_TO_GRANT |= dict.fromkeys(("http", "fetch"), "--http")
HINTS = {
    name: f"`{name}` was not granted; the user can allow it with {how}."
    for name, how in _HOW_TO_GRANT.items()
} | dict.fromkeys(
    ("Deno", "Bun", "window", "document", "XMLHttpRequest", "FileReader"),
    "This is not Deno, Bun or a browser. Use the globals that were granted, such as fs and http.",
)


class Granted:
    """`stdin` is the descriptor of a pipe or file that scripts may read."""

    def __init__(self, grants: Grants, gate: Gate, journal_name: str, stdin: int | None) -> None:
        self._grants = grants
        self._gate = gate
        self._secrets = read_secrets(grants.secrets)
        self._environment = self._grant_environment()
        self._http = self._grant_http()
        self._input = self._grant_input(stdin)
        self._files = self._grant_files(journal_name)  # last, as only it has anything to close yet
        chosen = (self._files, self._input, self._http, self._environment)
        self.all: list[Capability] = [each for each in chosen if each]
        self.all += [Reading(bool(self._files or self._input)), NodeLookAlikes()]

    async def aclose(self) -> None:
        for capability in self.all:
            await capability.aclose()

    async def preview(self, question: str, with_listings: bool) -> str:
        return await self._files.preview(question, with_listings) if self._files else ""

    def forget_use(self) -> None:
        for capability in (self._files, self._input, self._http, self._environment):
            if capability:
                capability.forget_use()

    def flags_used(self) -> tuple[list[str], str | None, bool]:
        """Since `forget_use`: the flags, the folder that they need, and whether stdin was read."""
        pairs: list[tuple[str, str]] = []
        needs_folder = False
        if self._files and (narrowed := self._files.narrowed()).mounts:
            hide, reveal = self._grants.hide, self._grants.reveal if self._files.revealed else ()
            pairs += [("--mount", each) for each in narrowed.mounts]
            pairs += [("--hide", each) for each in hide] + [("--reveal", each) for each in reveal]
            relative = any("/" in each and not os.path.isabs(each) for each in (*hide, *reveal))
            needs_folder = narrowed.needs_folder or relative
        pairs += [("--allow-host", each) for each in sorted(self._http.used if self._http else ())]
        names = self._environment.used if self._environment else set()
        secrets = [each for each in self._secrets if each.variable in names]
        pairs += [("--env", each) for each in sorted(names - {s.variable for s in secrets})]
        pairs += [("--secret", f"{each.variable}@{each.host}") for each in secrets]
        flags = [word for pair in pairs for word in pair]
        return flags, os.getcwd() if needs_folder else None, bool(self._input and self._input.used)

    def _grant_files(self, journal_name: str) -> "Files | None":
        if not self._grants.mounts:
            return None
        from llmbox.capabilities.fs.host import Files

        return Files(self._grants, self._gate, journal_name)

    def _grant_input(self, descriptor: int | None) -> "StandardInput | None":
        if descriptor is None:
            return None
        from llmbox.capabilities.stdin.host import StandardInput

        return StandardInput(descriptor, self._gate.ledger)

    def _grant_http(self) -> "Http | None":
        grants = self._grants
        if not (grants.http or grants.allow_hosts or grants.secrets):
            return None
        from llmbox.capabilities.http.host import Http

        return Http(None if grants.open_http else grants.allow_hosts, self._secrets, self._gate)

    def _grant_environment(self) -> "Environment | None":
        if not (self._grants.env or self._secrets):
            return None
        from llmbox.capabilities.env.host import Environment

        environment = Environment(self._grants.env, self._secrets)
        self._gate.ledger.mask = Mask(environment.credentials())
        return environment
