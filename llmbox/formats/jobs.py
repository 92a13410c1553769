"""What the reader does with files, by their format. Each imports its parser when it is run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from llmbox.formats.parts import Layout, PageFacts, TableOptions
from llmbox.reader.job import JobInput, Part
from llmbox.sources.content import gathered
from llmbox.sources.inputs import Inputs


class Lines(NamedTuple):
    encoding: str | None
    needles: Sequence[str] = ()  # one of which is in every line that the script wants
    any_case: bool = False
    is_grep: bool = False
    last: int | None = None  # how many lines are wanted, at each file's end

    def run(self, given: JobInput) -> Iterator[Part]:
        from llmbox.formats.text.lines import LineReader

        reader = LineReader(
            self.encoding, given.max_memory, self.needles, self.any_case, self.is_grep
        )
        inputs = Inputs(given, self.last)
        for batch in inputs.batches():
            texts = (
                x for each in inputs.opened_out(batch, self.is_grep) for x in reader.text(each)
            )
            for text in texts if inputs.may_wait else gathered(texts):
                yield Part(text, "lines")


class Rows(NamedTuple):
    options: TableOptions

    def run(self, given: JobInput) -> Iterator[Part]:
        from llmbox.formats.sending import Sender
        from llmbox.formats.tables import tables_in

        sender = Sender(self.options)
        for content in tables_in(Inputs(given)):
            yield Part(b"", "file")  # by which the parent can name it, if the reader dies
            yield from sender.parts(content)


class Document(NamedTuple):
    format: str | None
    encoding: str | None

    def run(self, given: JobInput) -> Iterator[Part]:
        from llmbox.formats.documents.parsing import as_json

        for content in Inputs(given).files():
            yield Part(as_json(content, self.format, self.encoding).encode())


class LookForMore(NamedTuple):
    has_total: bool  # in a header, which alone makes a bare list worth counting

    def answer(self, given: JobInput) -> PageFacts:
        from llmbox.formats.json import pages

        return pages.facts(next(Inputs(given).contents()), self.has_total)


class WriteRows(NamedTuple):
    """Its supply is the rows, and then the file that they replace, if there is one."""

    layout: Layout

    def run(self, given: JobInput) -> Iterator[Part]:
        from llmbox.formats import tables

        for batch in Inputs(given).batches():
            rows, old = next(batch), next(batch, None)
            pieces = tables.write(rows, self.layout, old if old and old.size else None, given)
            yield from (Part(each, is_text=False) for each in pieces)


class Edit(NamedTuple):
    path: str
    data: bytes
    old: str
    new: str
    encoding: str | None

    def answer(self, given: JobInput) -> tuple[int, int, bytes]:
        """Which bytes to replace, and with what."""
        from llmbox.formats.text import editing

        return editing.edit(*self)


class Diff(NamedTuple):
    old_name: str
    new_name: str
    before: bytes
    after: bytes
    is_coarse: bool = False

    def answer(self, given: JobInput) -> str | None:
        """None unless both are text."""
        from llmbox.formats.text import diffs

        make = diffs.coarse if self.is_coarse else diffs.unified
        return make(self.old_name, self.new_name, self.before, self.after)
