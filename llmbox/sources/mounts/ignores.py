"""The .gitignore files that apply in a folder. The reader applies them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from llmbox.errors import CallError
from llmbox.reader.client import Reader
from llmbox.sources.jobs import Ignored
from llmbox.sources.mounts import disk
from llmbox.sources.mounts.listing import Entry
from llmbox.sources.mounts.mounts import Mounts
from llmbox.sources.mounts.paths import names_below

_FILES = {".git": ".git/info/exclude", ".gitignore": ".gitignore"}
_MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Ignores:
    files: tuple[tuple[int, bytes], ...] = ()  # with the depths of their folders, outermost first

    def entering(self, mounts: Mounts, folder: str, inside: Sequence[Entry]) -> "Ignores":
        found = []
        for name in sorted({e.name for e in inside} & {*_FILES}):
            with (
                suppress(CallError, OSError),
                disk.open_file(mounts.locate(f"{folder}/{_FILES[name]}")) as file,
            ):
                found.append((len(names_below(folder, "")), file.read(_MAX_BYTES)))
        return Ignores((*self.files, *found)) if found else self

    async def covered(self, reader: Reader, folder: str, inside: Sequence[Entry]) -> set[str]:
        """The paths that are ignored, in a folder that is not."""
        if not self.files:
            return set()
        entries = [(each.name, each.is_folder) for each in inside]
        marks, _ = await reader.ask(Ignored(self.files, names_below(folder, ""), entries))
        return {each.path for each, mark in zip(inside, marks, strict=True) if mark}
