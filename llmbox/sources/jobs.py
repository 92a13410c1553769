"""What the reader does with a source's bytes, whatever they mean."""

from collections.abc import Iterator
from typing import NamedTuple

from llmbox.reader.job import JobInput, Part
from llmbox.sources.content import MAX_WHOLE_MB, too_large
from llmbox.sources.inputs import Inputs


class Pieces(NamedTuple):
    unpack: bool
    is_for_one_array: bool = False

    def run(self, given: JobInput) -> Iterator[Part]:
        for content in Inputs(given).files():
            size = 0
            for piece in filter(None, content.unpacked() if self.unpack else content.raw()):
                size += len(piece)
                if self.is_for_one_array and max(size, content.size or 0) > MAX_WHOLE_MB << 20:
                    raise too_large(content.name, "array", "fs.lines(path)")
                yield Part(piece, is_text=False)


class WholeText(NamedTuple):
    encoding: str | None
    instead: str  # the function to advise, if it is too large

    def run(self, given: JobInput) -> Iterator[Part]:
        for content in Inputs(given).files():
            yield from map(Part, content.whole(self.encoding, self.instead))


class StartOfText(NamedTuple):
    size: int

    def answer(self, given: JobInput) -> str:
        """At least so many bytes of it, if there are as many."""
        found = bytearray()
        for content in Inputs(given).files():
            for text in content.utf8(content.unpacked(), None):
                found += text
                if len(found) >= self.size:
                    break
        return found.decode(errors="replace")


class MatchingMembers(NamedTuple):
    def answer(self, given: JobInput) -> dict[str, bool]:
        """Whether each is a folder, by its path."""
        inputs = Inputs(given)
        found = (each for file in inputs.contents() for each in inputs.archive(file).matches())
        return {each.path: not each.stored for each in found}


class MemberNames(NamedTuple):
    def answer(self, given: JobInput) -> list[str]:
        inputs = Inputs(given)
        return inputs.archive(next(inputs.contents())).listing()


class MemberStatus(NamedTuple):
    def answer(self, given: JobInput) -> tuple[int, float] | None:
        """Its size and time, or None for a folder."""
        inputs = Inputs(given)
        stored = inputs.archive(next(inputs.contents())).named().stored
        return stored and (stored.size, stored.mtime)


class Ignored(NamedTuple):
    files: tuple[tuple[int, bytes], ...]  # of git's patterns, with the depths of their folders
    folder: list[str]
    entries: list[tuple[str, bool]]  # each name in it, and whether that is a folder

    def answer(self, given: JobInput) -> list[bool]:
        from llmbox.sources import gitignore

        files = list(self.files)
        return [gitignore.covers(files, [*self.folder, name], kind) for name, kind in self.entries]
