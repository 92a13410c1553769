"""A mount's files at every depth, as far as a short walk gets, in a listing of bounded size."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from llmbox.errors import CallError
from llmbox.sources import file_kinds
from llmbox.sources.globs import natural
from llmbox.sources.mounts import disk
from llmbox.sources.mounts.disk import Walker
from llmbox.sources.mounts.listing import Entry, Walk
from llmbox.sources.mounts.mounts import Mounts

_MAX_ENTRIES, _MAX_IN_FOLDER, _MAX_DEPTH = 2500, 1000, 12
_NOT_ENTERED = {"node_modules", "__pycache__", "site-packages", "venv"}
_SMALLEST_FAMILY = 5
# Ever shorter listings: how deep each goes, and how many lines a folder's own entries get.
_DETAIL = [(_MAX_DEPTH, 40), (_MAX_DEPTH, 12), (3, 12), (1, 20), (1, 8), (0, 40), (0, 12), (0, 3)]


class File(NamedTuple):
    path: str
    name: str
    size: int | None  # None for a link that leads out
    family: str
    extension: str


@dataclass
class Folder:
    path: str
    is_entered: bool = True
    is_complete: bool = False
    files: list[File] = field(default_factory=list)
    folders: list["Folder"] = field(default_factory=list)

    @cached_property
    def all_files(self) -> list[File]:
        return self.files + [file for each in self.folders for file in each.all_files]

    @cached_property
    def is_all_seen(self) -> bool:
        return not self.is_entered or (
            self.is_complete and all(each.is_all_seen for each in self.folders)
        )


async def survey(mounts: Mounts, paths: Iterable[str], seconds: float) -> list[Folder]:
    """Breadth first, so that what is missed is what lies deepest."""
    deadline, left = time.monotonic() + seconds, _MAX_ENTRIES
    tops = [Folder(path) for path in paths]
    pending = deque((top, Entry(top.path, is_folder=True), 0) for top in tops)
    with Walker() as walker:
        walk = Walk(mounts, walker)
        while pending and left > 0 and time.monotonic() < deadline:
            folder, start, depth = pending.popleft()
            with suppress(CallError, OSError):
                async with aclosing(walk.entries(start)) as entries:  # type: ignore[type-var]
                    async for entry in entries:
                        if entry.is_folder:
                            folder.folders.append(inner := Folder(entry.path, _is_entered(entry)))
                            if inner.is_entered and depth < _MAX_DEPTH:
                                pending.append((inner, entry, depth + 1))
                        else:
                            folder.files.append(_file(mounts, entry))
                        left -= 1
                        is_full = len(folder.files) + len(folder.folders) >= _MAX_IN_FOLDER
                        if is_full or time.monotonic() > deadline:
                            break
                    else:
                        folder.is_complete = True
            folder.files.sort(key=lambda each: natural(each.name))
            folder.folders.sort(key=lambda each: natural(each.path))
    return tops


def listing(top: Folder, room: int) -> str:
    """The most detailed one that fits."""
    for depth, most in _DETAIL:
        lines, left = [f"Files in {top.path}:"], room
        for line in _lines(top, len(top.path.rstrip("/")) + 1, depth, most):
            if (left := left - len(line) - 1) < 0:
                lines.append("and more")
                break
            lines.append(line)
        else:
            break
    return "\n".join(lines if lines[1:] else [*lines, "(none)"])


def _is_entered(folder: Entry) -> bool:
    return not (folder.is_link or folder.name.startswith(".") or folder.name in _NOT_ENTERED)


def _file(mounts: Mounts, entry: Entry) -> File:
    size, name = None, entry.name
    with suppress(CallError, OSError):
        size = disk.status(entry.place or mounts.locate(entry.path)).st_size
    return File(entry.path, name, size, file_kinds.family(name), file_kinds.extension(name))


def _lines(folder: Folder, start: int, depth: int, most: int) -> Iterator[str]:
    """Paths are shown from `start` on."""
    here = f"{folder.path.rstrip('/')}/"[start:]
    groups = _groups(folder.files)
    if len(groups) > most:  # data is what a question is most likely about
        groups.sort(key=lambda group: file_kinds.kind_of(group[0].name) == "other")
    for group in groups[:most]:
        yield here + (_one(group[0]) if len(group) == 1 else _family(group))
    if rest := [file for group in groups[most:] for file in group]:
        yield f"and in {here or './'} {_summary(rest, start, 'more ')}"
    for inner in folder.folders[:most]:
        name = f"{inner.path[start:]}/"
        if not inner.is_entered or not (inner.is_all_seen or inner.all_files):
            yield f"{name} (not looked into)"
        elif not inner.all_files:
            yield f"{name} (no files)"
        elif depth or (len(inner.files) == 1 and not inner.folders):
            yield from _lines(inner, start, max(0, depth - 1), most)
        else:
            yield f"{name} ({'over ' * (not inner.is_all_seen)}{_summary(inner.all_files, start)})"
    if others := folder.folders[most:]:
        files = [file for each in others for file in each.all_files]
        over = "over " * (not all(each.is_all_seen for each in others))
        held = f", with {over}{_summary(files, start)}" if files else ""
        yield f"and in {here or './'} {len(others):,} more folders{held}"
    if not folder.is_complete:
        yield f"{here or './'} may hold more: it was not listed to its end"


def _groups(files: list[File]) -> list[list[File]]:
    sizes, groups = Counter(each.family for each in files), defaultdict(list)
    for each in files:
        groups[each.family if sizes[each.family] >= _SMALLEST_FAMILY else each.path].append(each)
    return list(groups.values())


def _one(file: File) -> str:
    if file.size is None:
        return file.name
    label = "; an archive, which fs.list opens" * (file_kinds.kind_of(file.name) == "archive")
    return f"{file.name} ({file.size:,} bytes{label})"


def _family(files: list[File]) -> str:
    pattern = files[0].family
    if not pattern.endswith("*") and any(file_kinds.unrotated(x.name) != x.name for x in files):
        pattern += "*"
    label = "; archives, which fs.list opens" * (file_kinds.kind_of(files[0].name) == "archive")
    names = f"{files[0].name}, {files[1].name} … {files[-1].name}"
    return f"{pattern} ({len(files):,} files, {_bytes(files)}: {names}{label})"


def _summary(files: list[File], start: int, more: str = "") -> str:
    kinds = Counter(each.extension for each in files).most_common(4)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds)
    example = next(each for each in files if each.extension == kinds[0][0]).path[start:]
    return f"{len(files):,} {more}files, {_bytes(files)}: {counts}; such as {example}"


def _bytes(files: list[File]) -> str:
    return f"{sum(each.size or 0 for each in files):,} bytes"
