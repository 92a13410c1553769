"""What the language servers make of the files that a script changed."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lsprotocol.types import Diagnostic, DiagnosticSeverity

from llmbox.capabilities.lsp.language_server import LanguageServer, Unresponsive
from llmbox.errors import CallError
from llmbox.jail.workspace import Workspace
from llmbox.sources.text import Decoder
from llmbox.system.wording import cut

WAIT_SECONDS = 10
_MAX_FILES = 20
_MAX_BYTES = 2 << 20
_MAX_LISTED = 20  # for each file
_WORDS = {None: "error", DiagnosticSeverity.Error: "error", DiagnosticSeverity.Warning: "warning"}


@dataclass(frozen=True)
class Diagnostics:
    servers: Sequence[LanguageServer]
    workspace: Workspace
    take_changed: Callable[[], list[str]]

    async def report(self) -> str:
        if not (changed := self.take_changed()):
            return ""
        texts: dict[str, str] = {}
        unchecked = 0
        for path in (e for e in changed if any(server.takes(e) for server in self.servers)):
            with suppress(CallError):  # it was removed, or is a folder
                data = self.workspace.read(path, _MAX_BYTES + 1 if len(texts) < _MAX_FILES else 0)
                if len(texts) == _MAX_FILES or len(data) > _MAX_BYTES:
                    unchecked += 1
                elif "\0" not in (text := Decoder().decode(data, final=True)):
                    texts[path] = text
        parts = await asyncio.gather(*(_ask(each, texts, changed) for each in self.servers))
        limits = f"{_MAX_FILES} files or {_MAX_BYTES >> 20} MB"
        return "".join(parts) + (f"Not checked, past {limits}: {unchecked}\n" if unchecked else "")


async def _ask(server: LanguageServer, texts: dict[str, str], changed: list[str]) -> str:
    try:
        found = await server.diagnose(texts, changed, WAIT_SECONDS)
    except Unresponsive as error:
        return f"No diagnostics from {server.name}: {error}\n"
    if lines := [line for path, each in found.items() for line in _lines(path, each)]:
        return "\n".join([f"Diagnostics from {server.name}:", *lines, ""])
    if found and not server.is_sure:
        return (
            f"{server.name} reported nothing, but never says when it is done: maybe not checked.\n"
        )
    return f"{server.name} found no problems.\n" if found else ""


def _lines(path: str, found: list[Diagnostic] | None) -> Iterator[str]:
    if found is None:
        yield f"{path}: not checked: nothing came within {WAIT_SECONDS} s"
        return
    serious = [each for each in found if each.severity in _WORDS]
    serious.sort(key=lambda each: (_WORDS[each.severity], each.range.start))
    for each in serious[:_MAX_LISTED]:
        place = f"{path}:{each.range.start.line + 1}:{each.range.start.character + 1}"
        code = "" if each.code is None else f" [{each.code}]"
        yield f"{place}: {_WORDS[each.severity]}: {cut(' '.join(each.message.split()), 300)}{code}"
    if len(serious) > _MAX_LISTED:
        yield f"{path}: and {len(serious) - _MAX_LISTED} more"
