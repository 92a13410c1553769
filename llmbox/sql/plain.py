"""A large CSV that DuckDB can read by itself, because it would give the rows that we would.

The start must pass our own reader without a warning. For the rest, DuckDB is strict about widths
and quotes, and a thread beside it looks for what only we would notice. At any doubt the query is
run again on rows from our reader.
"""

import csv
import threading
from typing import Self

from llmbox.duck.database import literal
from llmbox.duck.served import File
from llmbox.errors import CallError
from llmbox.formats import parts, tables
from llmbox.formats.csv.delimited import unusual_rows
from llmbox.formats.csv.dialect import sniff
from llmbox.formats.json.values import is_json
from llmbox.formats.parts import TableOptions
from llmbox.reader.job import Part
from llmbox.reader.report import ReadReport
from llmbox.sources.content import Content

MIN_SIZE = 4 << 20
SAMPLE_SIZE, _STEP = parts.SAMPLE_SIZE + 4096, 1 << 18
_BUFFER_SIZE = 4 << 20  # a small one is reused, and stays in the processor's cache
_NOT_QUOTES = bytes(set(range(256)) - set(b'"\r\n\0'))


class Plain:
    def __init__(self, content: Content, header: str, delimiter: str, sample: list[Part]) -> None:
        self.file, self.sample, self._delimiter = File(content), sample, delimiter
        self.names = [each.strip() for each in next(csv.reader([header], delimiter=delimiter))]
        self._ending = b"\r\n" if header.endswith("\r") else b"\n"
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._is_regular, self._needed = True, self.file.size

    @classmethod
    def of(cls, content: Content, options: TableOptions) -> Self | None:
        if content.descriptor is None or (content.size or 0) < MIN_SIZE or content.inner:
            return None
        head = content.head(SAMPLE_SIZE)[:SAMPLE_SIZE].rpartition(b"\n")[0] + b"\n"
        text = head.decode("utf-8-sig", errors="replace")
        if content.is_packed or "\0" in text or is_json(text):
            return None
        dialect = sniff(content, text[: parts.SAMPLE_SIZE], options)
        is_usual = dialect.quote == '"' and dialect.delimiter.isascii() and dialect.width > 1
        if not is_usual or dialect.spaced or options.encoding or options.header is not None:
            return None
        start = Content(content.name, [head], len(head), ReadReport())
        try:
            sample = [*tables.rows(start, options)]
            plain = cls(content, text.partition("\n")[0], dialect.delimiter, sample)
        except (CallError, csv.Error):
            return None
        names = [each.body for each in sample if each.kind == "names"]
        is_plain = names == [parts.compact(plain.names).encode()] and not dialect.declares
        return plain if is_plain and not start.report.news()["notes"] else None

    def scan(self, address: str, cells: list[str]) -> str:
        columns = ", ".join(f"{each}: 'varchar'" for each in cells)
        # Never with new_line: given that, DuckDB 2.0 finds no rows in a CRLF file.
        return (
            f"read_csv({literal(address)}, auto_detect = false, columns = {{{columns}}},"
            f" header = true, delim = {literal(self._delimiter)}, quote = '\"', escape = '\"',"
            " strict_mode = true, compression = 'none',"
            f" hive_partitioning = false, buffer_size = {_BUFFER_SIZE})"
        )

    def start_watching(self) -> None:
        self._watcher.start()

    def was_regular(self) -> bool:
        """As far as DuckDB has read."""
        self._needed = self.file.reached
        self._watcher.join()
        return self._is_regular

    def stop_watching(self) -> None:
        self._needed = 0
        if self._watcher.is_alive():
            self._watcher.join()

    def _watch(self) -> None:
        self._is_regular = False
        unusual, at = unusual_rows(self.names, self._delimiter), 0
        while at < self._needed:
            block = self.file.peek_at(at, _STEP)
            is_last = at + len(block) == self.file.size
            block = (
                block + self._ending * (block[-1:] != b"\n")
                if is_last
                else block[: block.rfind(b"\n") + 1]
            )
            if not block or not self._has_whole_lines(block):
                return
            try:
                if unusual.search(("\n" if at else "") + block.decode()):
                    return
            except UnicodeDecodeError:
                return
            at += len(block)
        self._is_regular = not self._is_last_row_odd()

    def _has_whole_lines(self, block: bytes) -> bool:
        """They end alike, and no cell spans two, as one between stray quotes would."""
        if not any(each in block for each in (b'"', b"\r", b"\0")):
            return self._ending == b"\n"
        shape = block.translate(None, _NOT_QUOTES)
        return 2 * shape.count(b'""') + shape.count(self._ending) * len(self._ending) == len(shape)

    def _is_last_row_odd(self) -> bool:
        """A total may have its label in a later cell."""
        end = self.file.peek_at(max(0, self.file.size - _STEP), _STEP).rstrip(b"\r\n")
        last = end.rpartition(b"\n")[2].decode(errors="replace")
        label = last.lstrip(f'"{self._delimiter}')
        return bool(unusual_rows(self.names, self._delimiter).match(f"\n{label}\n"))
