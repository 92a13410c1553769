"""Cuts JSON into the text of each record, without holding the whole."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal

from llmbox.errors import CallError
from llmbox.formats.json.paths import Path, wrapped
from llmbox.formats.json.scanner import JsonError, Scanner, TooLongError
from llmbox.formats.json.values import Documents, is_json
from llmbox.formats.parts import TableOptions, batches
from llmbox.notes import Tally, Topic
from llmbox.reader.job import Part
from llmbox.sources.content import MAX_RECORD_MB, Content
from llmbox.system.wording import cut

_SKIPPED = Topic("lines that are not JSON", "They were skipped. To see them, read it by lines.")
_ROUNDED = Topic(
    "integers that lost digits",
    "Pass {bigint: true} to get those past 2^53 as BigInt.",
    is_urgent=True,
)
_CONSTANT = Topic("numbers that JSON does not allow", "They were read as null.", is_urgent=True)
_REPEATED = Topic(
    "objects with a repeated key", "Its last value was kept. To see the others, read it by lines."
)
_PATHLESS = Topic("objects without the path", "They gave no records. Leave out {path} to see them.")
_STRING_OR_CONSTANT = re.compile(r'("(?:[^"\\]++|\\.)*+")|NaN|-?Infinity')
_SURVEYED = 3  # records, since a first page may be empty


def recognises(sample: str, options: TableOptions) -> bool:
    return not options.delimiter and is_json(sample)


def rows(content: Content, options: TableOptions) -> Iterator[Part]:
    """For runtime/json.js: "records", or "bigints" once there are long integers to keep."""
    reading = _Reading(content, content.decode(content.unpacked(), options.encoding), options)
    for batch in reading.batches():
        kind = "bigints" if options.bigint and reading.has_long_integers else "records"
        yield Part(f"[{','.join(batch)}]".encode(), kind)


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=not path.isprintable())


class _Reading:
    def __init__(self, content: Content, text: Iterator[str], options: TableOptions) -> None:
        self._content, self._options = content, options
        self._scanner = Scanner(text)
        self._path = Path(self._scanner, options.path) if options.path else None
        self._documents = Documents(self._scanner, self._path)
        self._tally = Tally()
        self.has_long_integers = False

    def batches(self) -> Iterator[list[str]]:
        sized = ((each, sum(map(len, each))) for each in self._groups())
        for index, groups in enumerate(batches(sized)):
            batch = [record for group in groups for record in group]
            if index == 0:
                self._point_out_wrapping(batch)
            self._content.tell(self._tally, is_end=False)
            yield batch

    def _groups(self) -> Iterator[list[str]]:
        try:
            for group in self._documents.records():
                yield self._checked(group) if self._scanner.oddities else group
            self._require_some()
        except JsonError as fault:
            raise self._described(fault) from None
        except RecursionError:
            raise self._described(JsonError("it is nested too deeply")) from None
        finally:
            self._sum_up()

    def _checked(self, group: list[str]) -> list[str]:
        has_constants = False
        for kind, text in self._scanner.oddities:
            if kind == "integer":
                self.has_long_integers = True
                if not self._options.bigint and not self._tally.was_taken(_ROUNDED):
                    self._check_digits(text)
            elif kind == "key":
                self._tally.add(_REPEATED, repr(cut(text, 80)))
            else:
                has_constants = True
                self._tally.add(_CONSTANT, text)
        self._scanner.oddities.clear()
        if not has_constants:
            return group
        return [_STRING_OR_CONSTANT.sub(lambda found: found[1] or "null", each) for each in group]

    def _check_digits(self, digits: str) -> None:
        if (shown := Decimal(repr(float(digits)))) != Decimal(digits):
            self._tally.add(_ROUNDED, f"{digits[:80]}, read as {shown.to_integral_value():f}")

    def _require_some(self) -> None:
        documents = self._documents
        if documents.skipped and not documents.count:
            line, _, reason = documents.first_skipped
            raise self._invalid(line, reason)
        if self._path and not self._path.found and self._path.missed:
            reason = f"it has no path {self._options.path!r}. {self._path.what_there_is()}"
            raise self._content.error("ENOENT", reason)

    def _sum_up(self) -> None:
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
