"""Cuts JSON into the text of each record, without holding the whole."""

import json
import re
from collections.abc import Callable, Iterable, Iterator

from llmbox.errors import CallError
from llmbox.formats.json import lines
from llmbox.formats.json.paths import Path, only_records, wrapped
from llmbox.formats.json.scanner import JsonError, Scanner, TooLongError
from llmbox.formats.json.values import Documents, is_json
from llmbox.formats.parts import Piece, Records, TableOptions, batches
from llmbox.notes import Tally, Topic
from llmbox.sources.content import MAX_RECORD_MB, Content, peek
from llmbox.system.wording import cut

_SKIPPED = Topic("lines that are not JSON", "They were skipped. To see them, read it by lines.")
_CONSTANT = Topic("numbers that JSON does not allow", "They were read as null.", is_urgent=True)
_REPEATED = Topic(
    "objects with a repeated key", "Its last value was kept. To see the others, read it by lines."
)
_PATHLESS = Topic("objects without the path", "They gave no records. Leave out {path} to see them.")
_STRING_OR_CONSTANT = re.compile(r'("(?:[^"\\]++|\\.)*+")|NaN|-?Infinity')
_SURVEYED = 3  # records, since a first page may be empty


def recognises(sample: str, options: TableOptions) -> bool:
    return not options.delimiter and is_json(sample)


def rows(content: Content, options: TableOptions) -> Iterator[Piece]:
    if options.path is None and not options.raw and (path := only_records(content, options)):
        content.remark(
            "records under a key",
            f"gave the records under {_quoted(path)}. {{raw: true}} gives the whole.",
        )
        options = options._replace(path=path)
    reading, text = _Reading(content, options), content.utf8(content.unpacked(), options.encoding)
    try:
        may_wait = content.size or content.remote  # a pipe may be a log that is being followed
        head, text = peek(text, b"", lines.UNCHECKED_FROM) if may_wait else (b"", text)
        if options.path or not lines.are_plain(head):
            yield from reading.records(text)
        else:
            yield from lines.unchecked(content, options, text, reading.records)
        reading.require_some()
    finally:
        reading.finish()


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=not path.isprintable())


class _Reading:
    def __init__(self, content: Content, options: TableOptions) -> None:
        self._content, self._options = content, options
        self._scanner = Scanner(iter(()))
        self._path = Path(self._scanner, options.path) if options.path else None
        self._documents = Documents(self._scanner, self._path)
        self._tally = Tally()
        self._is_first = True

    def records(
        self, text: Iterable[bytes], lines_before: Callable[[], int] = int
    ) -> Iterator[Records]:
        """Of the whole file, or of some of its lines."""
        self._scanner.restart((each.decode() for each in text), lines_before)
        for groups in batches((each, sum(map(len, each))) for each in self._groups()):
            batch = [record for group in groups for record in group]
            if self._is_first and not self._options.raw:
                self._point_out_wrapping(batch)
            self._is_first = False
            self._content.tell(self._tally, is_end=False)
            yield Records(f"[{','.join(batch)}]".encode())

    def _groups(self) -> Iterator[list[str]]:
        try:
            for group in self._documents.records():
                yield self._checked(group) if self._scanner.oddities else group
        except JsonError as fault:
            raise self._described(fault) from None
        except RecursionError:
            raise self._described(JsonError("it is nested too deeply")) from None

    def _checked(self, group: list[str]) -> list[str]:
        has_constants = False
        for kind, text in self._scanner.oddities:
            if kind == "key":
                self._tally.add(_REPEATED, repr(cut(text, 80)))
            else:
                has_constants = True
                self._tally.add(_CONSTANT, text)
        self._scanner.oddities.clear()
        if not has_constants:
            return group
        return [_STRING_OR_CONSTANT.sub(lambda found: found[1] or "null", each) for each in group]

    def require_some(self) -> None:
        documents = self._documents
        if documents.skipped and not documents.count:
            line, _, reason = documents.first_skipped
            raise self._invalid(line, reason)
        if self._path and not self._path.found and self._path.missed:
            reason = f"it has no path {self._options.path!r}. {self._path.what_there_is()}"
            raise self._content.error("ENOENT", reason)

    def finish(self) -> None:
        documents, path = self._documents, self._path
        if documents.skipped and documents.count:
            line, text, _ = documents.first_skipped
            self._tally.add(_SKIPPED, f"line {line}, {text!r}", documents.skipped)
        if path and path.found and path.missed:
            self._tally.add(_PATHLESS, path.first_missed, path.missed)
        self._content.tell(self._tally)

    def _point_out_wrapping(self, batch: list[str]) -> None:
        if self._path and not self._path.is_to_object:
            return
        is_alone = len(batch) == 1 and not self._documents.has_lists
        if advice := next(filter(None, (self._advice(x, is_alone) for x in batch[:_SURVEYED])), ""):
            message = f"each whole document was given as one record. {advice}."
            self._content.warn("records under a key", message)

    def _advice(self, record: str, is_alone: bool) -> str:
        start = f"{self._options.path}." if self._path else ""
        paths = [_quoted(start + each) for each in wrapped(record, is_alone)[:5]]
        others = f", or {' or '.join(paths[1:])}" if paths[1:] else ""
        return f"For the records in it, pass {{path: {paths[0]}}}{others}" if paths else ""

    def _described(self, fault: JsonError) -> CallError:
        scanner = self._scanner
        line, at = scanner.line(), scanner.line(fault.offset)
        if isinstance(fault, TooLongError) and (
            advice := self._advice(scanner.text[scanner.at :], is_alone=True)
        ):
            reason = f"the document on line {line} is over {MAX_RECORD_MB} MB. {advice}"
            return self._content.error("EBADMSG", reason, line=line)
        return self._invalid(line, f"{fault} on line {at}" if at != line else str(fault))

    def _invalid(self, line: int, reason: str) -> CallError:
        advice = "Mend it, or read it by lines"
        message = f"the record on line {line} is not valid JSON: {reason}. {advice}"
        return self._content.error("EBADMSG", message, line=line)
