"""The reader's side of the preview.

A text's start goes to the parent, and comes back redacted to be profiled: a parser could otherwise
split a secret into cells that the redactor would not know.
"""

from itertools import islice
from typing import NamedTuple

from llmbox.preview.findings import Profile
from llmbox.reader.job import JobInput
from llmbox.reader.ranges import pread
from llmbox.reader.report import ReadReport
from llmbox.sources.content import Content, peek
from llmbox.sources.inputs import Inputs
from llmbox.sources.seekable import view

SAMPLE_SIZE = 1 << 16
_MAX_PIECES = 5  # as stored: they come to more than a block of bzip2
_LAST_LINE_SIZE = 4096


class TextStart(NamedTuple):
    text: str
    is_whole: bool
    last_line: str
    mtime: float | None = None


class SampleText(NamedTuple):
    def answer(self, given: JobInput) -> TextStart:
        content = next(Inputs(given).contents())
        bounded = Content(content.name, islice(content.raw(), _MAX_PIECES), None, content.report)
        text, _ = peek(bounded.utf8(bounded.unpacked(), None), b"", SAMPLE_SIZE + 1)
        is_whole = len(text) <= SAMPLE_SIZE
        last = "" if is_whole or bounded.is_packed else _last_line(content)
        return TextStart(text[:SAMPLE_SIZE].decode(errors="ignore"), is_whole, last, content.mtime)


class ProfileText(NamedTuple):
    name: str
    start: TextStart
    is_table: bool  # by its name

    def answer(self, given: JobInput) -> Profile | None:
        from llmbox.formats.csv.dialect import looks_like_table
        from llmbox.preview import profiles

        text, is_whole, last_line, _ = self.start
        if found := profiles.of_json(text, is_whole):
            return found
        if not (self.is_table or looks_like_table(text)):
            return None
        sample = text.encode() if is_whole else _whole_rows(text.encode())
        return profiles.of_table(
            _held(self.name, sample and sample + last_line.encode(), given), is_whole
        )


class ProfileLog(NamedTuple):
    name: str
    start: TextStart

    def answer(self, given: JobInput) -> str:
        from llmbox.preview.log_samples import of_log

        text, is_whole, last_line, mtime = self.start
        head = text.replace("\r\n", "\n") + "\n" * is_whole
        return of_log(self.name, head, f"{last_line.strip()}\n", mtime, is_whole)


class SheetNames(NamedTuple):
    def answer(self, given: JobInput) -> dict[str, bool]:
        """Whether each is visible."""
        from zipfile import ZipFile

        from llmbox.preview import workbook_samples

        with ZipFile(view(next(Inputs(given).contents()).settle())) as archive:
            return workbook_samples.sheets(archive)


class ProfileSheet(NamedTuple):
    sheet: str

    def answer(self, given: JobInput) -> Profile:
        from zipfile import ZipFile

        from llmbox.preview import profiles, workbook_samples

        content = next(Inputs(given).contents())
        with ZipFile(view(content.settle())) as archive:
            data, is_whole = workbook_samples.shortened(archive)
        return profiles.of_table(_held(content.name, data, given), is_whole, self.sheet)


def _held(name: str, data: bytes, given: JobInput) -> Content:
    content = Content(name, [data], len(data), ReadReport())
    content.new_file = given.new_file
    return content


def _last_line(content: Content) -> str:
    """Where a total would be. One with an odd quote is the end of a longer row."""
    if content.descriptor is None or not content.size:
        return ""
    end = pread(content.descriptor, _LAST_LINE_SIZE, max(0, content.size - _LAST_LINE_SIZE))
    _, newline, line = end.rstrip().rpartition(b"\n")
    is_row = newline and line.count(b'"') % 2 == 0 and b"\0" not in line
    return line.decode(errors="replace") if is_row else ""


def _whole_rows(data: bytes) -> bytes:
    """Up to a line end, and one outside quotes if that is near."""
    lines = data.splitlines(keepends=True)[:-1]
    quotes = sum(line.count(b'"') for line in lines)
    for count in range(len(lines), len(lines) // 2, -1):
        if quotes % 2 == 0:
            return b"".join(lines[:count])
        quotes -= lines[count - 1].count(b'"')
    return b"".join(lines)
