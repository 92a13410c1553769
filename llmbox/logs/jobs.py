"""The jobs behind fs.logs, cursors and citations."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from llmbox.formats.text.lines import LineReader
from llmbox.logs import samples
from llmbox.logs.marks import Mark
from llmbox.reader.job import JobInput, Part
from llmbox.sources.content import Content
from llmbox.sources.inputs import Inputs
from llmbox.sources.members import may_be_archive


class Heads(NamedTuple):
    """Enough of each file for its format to be learned."""

    encoding: str | None
    common_start: str
    probe: bool = False

    def run(self, given: JobInput) -> Iterator[Part]:
        inputs = Inputs(given)
        for content in inputs.opened_out(inputs.contents(), is_search=True):
            if found := self.head_of(content, given):
                yield Part(json.dumps(found).encode(), "head")

    def head_of(self, content: Content, given: JobInput) -> dict[str, object] | None:
        found = samples.head(content, LineReader(self.encoding, given.max_memory), self.probe)
        return found and found | {"short": content.name.removeprefix(self.common_start)}


class LogLines(NamedTuple):
    encoding: str | None
    span: list[int | None] | None  # the offsets between which lines are wanted

    def run(self, given: JobInput) -> Iterator[Part]:
        reader = LineReader(self.encoding, given.max_memory)
        for content in Inputs(given, span=self.span).files():
            if self.span and content.descriptor is not None:
                yield Part(
                    b"", "skipped", samples.lines_before(content.descriptor, self.span[0] or 0)
                )
            yield from (Part(text, "lines") for text in reader.text(content))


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

    def run(self, given: JobInput) -> Iterator[Part]:
        """A head for each file that has news, with its mark; then the marks of the rest."""
        from llmbox.logs import cursors

        found: dict[cursors.Log, dict[str, object]] = {}
        for content in Inputs(given).contents():
            if content.inner or may_be_archive(content):
                raise content.error("EINVAL", "a cursor cannot follow an archive. Leave it out")
            log, head = cursors.Log(content), self.heads.head_of(content, given)
            if head and all(log.inode != each.inode for each in found):
                given.keep_open()
                found[log] = head
        marked, others = cursors.resume([*found], self.marks, given.report)
        for log, mark in marked:
            if mark.is_done:
                others.append(mark)
            else:
                yield Part(json.dumps(found[log] | {"mark": mark._asdict()}).encode(), "head")
        yield Part(json.dumps([each._asdict() for each in others]).encode(), "marks")


class NewLines(NamedTuple):
    encoding: str | None
    mark: Mark

    def run(self, given: JobInput) -> Iterator[Part]:
        from llmbox.logs import cursors

        for content in Inputs(given).contents():
            yield from cursors.new_lines(cursors.Log(content), self.mark, self.encoding)
