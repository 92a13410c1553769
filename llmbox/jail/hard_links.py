"""Finds the writable files that have another name where a program may not write."""

import os
import re
from collections import defaultdict

from llmbox.sources.mounts.mounts import Place

_PACKAGES = re.compile("/(?:node_modules|site-packages|dist-packages)/")


class HardLinks:
    def __init__(self) -> None:
        self._names: defaultdict[tuple[int, int], list[Place]] = defaultdict(list)
        self._counts: dict[tuple[int, int], int] = {}

    def note(self, place: Place, status: os.stat_result) -> None:
        """To be called for each name that is both visible and writable."""
        file = status.st_dev, status.st_ino
        self._names[file].append(place)
        self._counts[file] = max(status.st_nlink, self._counts.get(file, 0))

    def leading_out(self) -> tuple[list[Place], list[Place]]:
        """The person's own, and those in installed packages; each with the shallowest first."""
        found = [
            place
            for file, names in self._names.items()
            if len(names) < self._counts[file]
            for place in names
        ]
        own: list[Place] = []
        installed: list[Place] = []
        for place in sorted(found, key=lambda each: (each.real.count("/"), each.real)):
            (installed if _PACKAGES.search(place.real) else own).append(place)
        return own, installed


def unguarded_warning(places: list[Place]) -> str:
    return (
        f"too many files have hard links elsewhere to keep them all read-only: through"
        f" {len(places):,} of them, such as {places[0].path}, a program can change a file outside"
        " the writable mounts. Mount their folder read-only too (--mount FOLDER), or install"
        " copies (uv's --link-mode copy, pnpm's --package-import-method copy)."
    )
