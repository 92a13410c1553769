"""The least that a script needs mounted to run again."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from llmbox.capabilities.protocol import Needs
from llmbox.errors import CallError
from llmbox.sources.mounts.mounts import Mount, Mounts
from llmbox.sources.mounts.paths import is_within
from llmbox.sources.mounts.spec import MountSpec

_MAX_FILES = 4
_WRITING = r"\bfs\.(?:promises\.)?(?:write|append|edit|mkdir|rename|remove|rm|unlink)\w*\("


def narrowest(
    mounts: Mounts, specs: Sequence[MountSpec], hide: Sequence[str], reveal: Sequence[str]
) -> Needs:
    whole = Needs({"mounts": specs, "hide": hide, "reveal": reveal}, same_folder=True)
    if mounts.footprint.is_unknown:
        return whole
    may_write = any(each.writable for each in specs) and not mounts.footprint.written
    if_it_has = (_WRITING, whole) if may_write else None
    kept, same_folder = _least_mounts(mounts)
    if not kept:
        return Needs(if_it_has=if_it_has)
    specs = [*dict.fromkeys(MountSpec(each.name, each.writable) for each in kept)]
    reveal = reveal if mounts.footprint.revealed else ()
    relative = any("/" in each and not os.path.isabs(each) for each in (*hide, *reveal))
    grant = {"mounts": specs, "hide": hide, "reveal": reveal}
    return Needs(grant, same_folder or relative, if_it_has=if_it_has)


def _least_mounts(mounts: Mounts) -> tuple[list[Mount], bool]:
    """The files themselves if it only read a few by name; otherwise the mounts that it touched.

    Also, whether its relative paths then mean the same only from the same current folder.
    """
    used = mounts.footprint
    touched, written = ({each.name for each in some} for some in (used.touched, used.written))
    whole = [
        replace(each, writable=each.writable and each.name in written)
        for each in mounts.all
        if each.name in touched
        or (not each.writable and any(is_within(each.real, outer.real) for outer in used.written))
    ]
    paths = sorted(set(map(_holding, used.paths.values())))
    few = not used.written and 0 < len(paths) <= _MAX_FILES and all(map(os.path.isfile, paths))
    if few and used.is_complete and not (used.was_refused or used.follows_rotations):
        files = [Mount(each, os.path.realpath(each), False, True, descriptor=-1) for each in paths]
        for folder in ("/", mounts.folder):
            if _means_the_same(files, folder, mounts):
                return files, folder != "/"
    return whole, not (whole and used.is_complete and _means_the_same(whole, "/", mounts))


def _holding(path: str) -> str:
    """The file that a table, a sheet or a member is in."""
    return str(next((each for each in Path(path).parents if os.path.isfile(each)), path))


def _means_the_same(instead: Sequence[Mount], folder: str, mounts: Mounts) -> bool:
    narrowed = Mounts(instead, mounts.rules, folder)
    with suppress(CallError):
        return all(narrowed.absolute(k) == path for k, path in mounts.footprint.paths.items())
    return False
