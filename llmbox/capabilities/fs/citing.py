"""Checks an answer's citations of files, by the mount's rules."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from llmbox.effects import excerpts
from llmbox.effects.evidence import Citation, Mention
from llmbox.effects.ledger import Ledger
from llmbox.errors import CallError
from llmbox.reader.client import Reader
from llmbox.sources import file_kinds
from llmbox.sources.mounts import expanding, listing
from llmbox.sources.mounts.mounts import Mounts
from llmbox.sources.mounts.source import MountedFiles
from llmbox.sources.source import Source

if TYPE_CHECKING:
    from llmbox.sources.buckets.source import Buckets


class Citing:
    def __init__(
        self, mounts: Mounts, buckets: "Buckets | None", reader: Reader, ledger: Ledger
    ) -> None:
        self._mounts, self._buckets = mounts.unnoted(), buckets
        self._reader, self._ledger = reader, ledger

    async def check(self, mentions: Sequence[Mention]) -> dict[Mention, Citation]:
        found: dict[Mention, Citation] = {}
        wanted: dict[tuple[str, str], list[Mention]] = defaultdict(list)
        for mention in mentions:
            spelled, paths = self._meant(mention)
            if len(paths) == 1:
                wanted[spelled, paths[0]].append(mention)
            elif paths:
                problem = f"it could be {paths[0]} or {paths[1]}"
                found[mention] = Citation(spelled, mention.line, problem=problem)
            elif self._is_claim(mention):
                problem = "this run read no such file"
                found[mention] = Citation(spelled, mention.line, problem=problem)
        for (spelled, path), some in wanted.items():
            supply = self._source_of(path).supply([path], "file")
            lines = (each.line for each in some)
            cited = await excerpts.cite(self._reader, supply, spelled, lines, self._ledger.redactor)
            is_plain_name = not {*"./"} & {*spelled}  # such as a file named for its host
            for each in some:
                if not (cited[each.line].problem and each.is_quoted and is_plain_name):
                    found[each] = cited[each.line]
        return found

    def _source_of(self, path: str) -> Source:
        if self._buckets and self._buckets.claims(path):
            return self._buckets
        return MountedFiles(self._mounts, self._reader)

    def _meant(self, mention: Mention) -> tuple[str, list[str]]:
        """How the path is spelled, and the files that were read which it could be."""
        words = mention.before.removesuffix(mention.path).split(" ")[-5:-1]
        is_spaced = mention.before.endswith(f" {mention.path}")
        longer = [" ".join([*words[at:], mention.path]) for at in range(len(words) * is_spaced)]
        longer = [each for each in longer if not re.search(r":\d", each)]
        for spelled in [*(each.lstrip("`*\"'([") for each in longer), mention.path]:
            if self._was_read(spelled):
                return spelled, [spelled]
            ends = [each for each in self._ledger.files_read if each.endswith(f"/{spelled}")]
            if ends and not self._exists(spelled):
                return spelled, sorted(ends)
        return mention.path, []

    def _was_read(self, path: str) -> bool:
        with suppress(CallError):
            if self._buckets and self._buckets.claims(path):
                name = f"{self._buckets.names.within_mounts(path).name}/"
                is_read = (name.startswith(f"{each}/") for each in self._ledger.files_read)
                return self._ledger.has_read_too_many or any(is_read)
            file = expanding.named(self._mounts, path).path
            place, read = self._mounts.locate(file), self._ledger.files_read
            is_known = place.path in read or self._ledger.has_read_too_many
            return self._exists(file) and (is_known or place.real in map(os.path.realpath, read))
        return False

    def _exists(self, path: str) -> bool:
        with suppress(CallError):
            return bool((entry := listing.look_up(self._mounts, path)) and not entry.is_folder)
        return False

    def _is_claim(self, mention: Mention) -> bool:
        """Rather than host:8080, 12:30 or a frame such as Cart.java:42."""
        if file_kinds.kind_of(os.path.basename(mention.path)) not in ("other", "archive"):
            return True
        return not mention.is_quoted and self._exists(mention.path)
