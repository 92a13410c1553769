"""The jobs behind fs.logs, cursors and citations."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from llmbox.formats.text.lines import WORTH_SIFTING, LineReader
from llmbox.logs import samples
from llmbox.logs.marks import Mark
from llmbox.reader.job import JobInput, Part
from llmbox.sources.content import Content, gathered
from llmbox.sources.inputs import Inputs
from llmbox.sources.members import may_be_archive


class Heads(NamedTuple):
    """Enough of each file for its format to be learned."""

    encoding: str | None
    common_start: str

    def run(self, given: JobInput) -> Iterator[Part]:
        inputs = Inputs(given)
        for content in inputs.opened_out(inputs.contents(), is_search=True):
            if found := self.head_of(content, given):
                yield Part(json.dumps(found).encode(), "head")

    def head_of(self, content: Content, given: JobInput) -> dict[str, object] | None:
        found = samples.head(content, LineReader(self.encoding, given.max_memory))
        return found and found | {"short": content.name.removeprefix(self.common_start)}


class LogLines(NamedTuple):
    """Entries with none of the `needles` may be left out, for a line of \\r and their count."""

    encoding: str | None
    needles: Sequence[str] = ()
    any_case: bool = False
    starts: str = ""  # a pattern, in JavaScript, for a line that surely starts an entry
    unwanted: str = ""  # and one for such a line whose entry may be left out

    def run(self, given: JobInput) -> Iterator[Part]:
        for content in Inputs(given).files():
            texts = self._sifted(LineReader(self.encoding, given.max_memory).text(content))
            is_worth_joining = (self.needles or self.unwanted) and content.size is not None
            yield from (Part(x, "lines") for x in (gathered(texts) if is_worth_joining else texts))

    def _sifted(self, texts: Iterator[bytes]) -> Iterator[bytes]:
        seen = 0
        for text in texts:
            yield text
            if (self.unwanted or (self.needles and self.starts)) and (
                seen := seen + len(text)
            ) > WORTH_SIFTING:
                from llmbox.formats.text.sieve import Sieve

                sieve = Sieve(self.needles, self.any_case, False, self.starts, self.unwanted)
                yield from map(sieve.sift, texts)


class Excerpts(NamedTuple):
    lines: set[int]
    width: int

    def answer(self, given: JobInput) -> tuple[dict[str, str], int]:
        """The start of each line, by its number; and how many lines were read to find them."""
        texts = LineReader(None, given.max_memory).text(next(Inputs(given).files()))
        found, count = samples.excerpts(texts, self.lines, self.width)
        return {str(number): text for number, text in found.items()}, count


class Resume(NamedTuple):
    heads: Heads
    marks: list[Mark]
    unnamed: Collection[str] = ()  # rotations, which are read only to finish a file that was named

    def run(self, given: JobInput) -> Iterator[Part]:
        """A head for each file that has news, with its mark; then the marks of the rest."""
        from llmbox.logs import cursors

        found: dict[cursors.Log, dict[str, object]] = {}
        for content in Inputs(given).contents():
            if content.name in self.unnamed and may_be_archive(content):
                continue
            _refuse_archive(content)
            log, head = cursors.Log(content), self.heads.head_of(content, given)
            if head and all(log.inode != each.inode for each in found):
                given.keep_open()
                found[log] = head
        marked, others = cursors.resume([*found], self.marks, self.unnamed, given.report)
        for log, mark in marked:
            if mark.is_done:
                others.append(mark)
            else:
                yield Part(json.dumps(found[log] | {"mark": mark._asdict()}).encode(), "head")
        yield Part(json.dumps([each._asdict() for each in others]).encode(), "marks")


class ResumeObjects(NamedTuple):
    """Objects in a bucket are never rotated, so each mark stays with its name."""

    heads: Heads
    marks: dict[str, Mark]

    def run(self, given: JobInput) -> Iterator[Part]:
        from llmbox.logs import cursors

        for content in Inputs(given).contents():
            _refuse_archive(content)
            log, head = cursors.Log(content), self.heads.head_of(content, given)
            old = self.marks.get(content.name)
            mark = log.marked(old if old and log.goes_on_from(old) else None)
            if head and not mark.is_done:
                yield Part(json.dumps(head | {"mark": mark._asdict()}).encode(), "head")
            else:
                yield Part(json.dumps([mark._replace(is_done=True)._asdict()]).encode(), "marks")


def _refuse_archive(content: Content) -> None:
    if content.inner or may_be_archive(content):
        raise content.error("EINVAL", "a cursor cannot follow an archive. Leave it out")


class NewLines(NamedTuple):
    encoding: str | None
    mark: Mark

    def run(self, given: JobInput) -> Iterator[Part]:
        from llmbox.logs import cursors

        for content in Inputs(given).contents():
            yield from cursors.new_lines(cursors.Log(content), self.mark, self.encoding)
