"""The files that a path, a glob or a folder stands for."""

from collections.abc import AsyncGenerator, AsyncIterator
from typing import NamedTuple

from llmbox.errors import CallError
from llmbox.notes import Tally, Topic
from llmbox.reader.client import Reader
from llmbox.reader.job import Found
from llmbox.sources import file_kinds, globs
from llmbox.sources.mounts import disk, listing
from llmbox.sources.mounts.disk import Walker
from llmbox.sources.mounts.ignores import Ignores
from llmbox.sources.mounts.listing import Entry
from llmbox.sources.mounts.mounts import Mounts, Place
from llmbox.sources.source import Use
from llmbox.sources.table_folders import is_marker, is_unfinished, require_plain_table, tables_among

_FOLDERS = Topic("skipped folders", "A glob with ** goes into them.")
_LINKS = Topic("skipped links to folders", "Name one to search it.")
_IGNORED = Topic(
    "skipped files or folders that git ignores", "To search them too, pass {ignored: true}."
)


class Wanted(NamedTuple):
    """A file to open."""

    path: str
    found: Found = "named"
    place: Place | None = None
    inner: str = ""  # a path or glob inside it, as an archive


def named(mounts: Mounts, path: str) -> Wanted:
    """A file, or a member of one."""
    if archive := listing.archive_above(mounts, path):
        return Wanted(archive.path, inner=archive.inner)
    return Wanted(path)


class Expansion:
    """In a search, a folder stands for what is in it. Among tables, for the tables in it."""

    def __init__(self, mounts: Mounts, reader: Reader, use: Use) -> None:
        self._mounts, self._reader, self._use = mounts, reader, use
        self.skipped = Tally()

    async def expand(self, names: list[str]) -> AsyncGenerator[Wanted, None]:
        """The name of an existing file is never taken as a pattern."""
        mounts = self._mounts
        for name in names:
            with disk.node_errors(name):
                entry = listing.look_up(mounts, name)
                path = mounts.absolute(name)
                is_folder = (entry and entry.is_folder) or mounts.leading_to_mounts(path)
                if is_folder and self._use in ("search", "all"):
                    async for found in self._walk(path):
                        yield Wanted(found.path, "walked", found.place)
                elif is_folder and self._use == "tables":
                    for found in await self._tables_in(path):
                        yield Wanted(found.path, "matched", found.place)
                elif entry:
                    yield Wanted(name)
                elif not globs.split(name)[1] or ("{" not in name and named(mounts, name).inner):
                    yield named(mounts, name)
                else:
                    for found in await self._matching_files(name):
                        if not is_unfinished(found.path, name, self._use, self.skipped):
                            yield Wanted(found.path, "matched", found.place, found.inner)

    async def _matching_files(self, pattern: str) -> list[Entry]:
        found = await listing.glob(self._mounts, pattern, self.skipped)
        if not (files := [entry for entry in found if not entry.is_folder]):
            why = "".join(f"; it {each.text}" for each in self.skipped.take())
            raise CallError("ENOENT", f"ENOENT: no file matches '{pattern}'{why}", path=pattern)
        for entry in found if len(files) < len(found) and "**" not in pattern else ():
            if entry.is_folder:
                self.skipped.add(_FOLDERS, entry.path)
        return sorted(files, key=lambda entry: globs.natural(entry.path))

    async def _tables_in(self, folder: str) -> list[Entry]:
        entries = [each async for each in self._walk(folder)]
        require_plain_table(folder, [each.path for each in entries])
        files = {x.path: x for x in entries if not is_marker(x.path, folder)}
        return [files[each] for each in tables_among([*files], folder)]

    async def _walk(self, top: str) -> AsyncIterator[Entry]:
        """Only a repository that is at or below the top has a say in what is skipped."""
        pending = [(Entry(top, is_folder=True), Ignores(), False)]
        with Walker() as walker:
            walk = listing.Walk(self._mounts, walker, self.skipped, counts_hidden=True)
            while pending:
                entry, ignores, is_in_git = pending.pop()
                try:
                    inside = await walk.listed(entry) if entry.is_folder else None
                except OSError:
                    inside = None  # reading it as a file will say what is wrong
                if inside is None:
                    yield entry
                    continue
                is_in_git |= any(each.name == ".git" for each in inside)
                if is_in_git and self._use == "search":
                    ignores = ignores.entering(self._mounts, entry.path, inside)
                ignored = await ignores.covered(self._reader, entry.path, inside)
                inside.sort(key=lambda each: globs.natural(each.name))
                wanted = [each for each in inside if self._is_wanted(each, ignored)]
                pending += [(each, ignores, is_in_git) for each in reversed(wanted)]

    def _is_wanted(self, entry: Entry, ignored: set[str]) -> bool:
        if entry.path in ignored and not _is_data(entry):
            self.skipped.add(_IGNORED, entry.path)
        elif entry.leads_out:
            self.skipped.add(listing.LEADING_OUT, entry.path)
        elif entry.is_link and entry.is_folder:
            self.skipped.add(_LINKS, entry.path)
        else:
            return entry.name != ".git"
        return False


def _is_data(entry: Entry) -> bool:
    """git ignores these because they are not source, but they are what a search is for."""
    if entry.is_folder:
        return entry.name.lower() in ("log", "logs")
    return file_kinds.kind_of(entry.name) in ("log", "table", "json")
