"""The top level of a JSON file: values one after another, and the lines among them that are not."""

import json
import re
from collections.abc import Iterator

from llmbox.formats.json.paths import Path
from llmbox.formats.json.scanner import LINE_END, JsonError, Scanner, TooLongError

# Between values there may be the byte-order marks of joined files, RFC 7464's separators, and the
# NULs of a log that was truncated under its writer.
_GAP = r" \t\r\n\ufeff\x1e\x00"
_NOT_GAP = re.compile(rf"[^{_GAP}]")
_AFTER_VALUE = re.compile(r"[^ \t]")
_NEXT_RECORD = re.compile(rf"(?<=\}})[{_GAP}]*+(?=\{{)|\r?\n[{_GAP}]*+(?=[{{\[])")
_OPENING = r'\{\s*["}]|\[\s*([\[{"\]]|(-?[\d.]+([eE][-+]?\d+)?|null|true|false|NaN)\s*[,\]])'
_OPENS = re.compile(_OPENING)
_STARTS = re.compile(rf"[{_GAP}]*+((//|#|```).*+\s*+)*+\s*+({_OPENING})")
_DOCUMENT = re.compile(r'(?m)^(\[\s*\{|\{)(\s*\n\s*"[^"\n]*"\s*:|"[^"\n]*"\s*:[^\t\n]{9999,}\Z)')
_CONTINUED = re.compile(r'[^\n]*\n(\r?\n)*+([ \t]+\S|["}\],]|[^\n]*,\r?\n)')
_LEFT_OPEN = re.compile(r"[^\n]*[\[{,][ \t\r]*\n")
_EMPTY = re.compile(r"\[\s*\]")
COMMENT, LAST_COMMA = r"//.*|/\*(?s:.*?)(?:\*/|\Z)", r",(?=\s*+[}\]])"
_MAX_BANNER = 30
_MAX_ROW = 4 << 20  # a line that is longer is streamed as a document
_GLANCE = 4096


def without(extra: str, text: str) -> str:
    """Removes what the pattern matches outside strings. Each line keeps its number."""
    pattern = rf'("(?:[^"\\\n]++|\\.)*+")|{extra}'
    return re.sub(pattern, lambda found: found[1] or "\n" * found[0].count("\n"), text)


def is_json(sample: str) -> bool:
    """By how it starts, or else by what follows a banner or the rest of a cut line."""
    if _STARTS.match(sample):
        return True
    lines = [line for line in sample.split("\n", 1000)[:1000] if line.strip()]
    if any(line[0] in "[{" for line in lines[:_MAX_BANNER]) and _DOCUMENT.search(sample):
        return True
    return 5 * sum(map(_is_record, lines)) >= len(lines) > 0


def _is_record(line: str) -> bool:
    if not _OPENS.match(line):
        return False
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return len(value) > 1 or '":' in line


class Documents:
    def __init__(self, scanner: Scanner, path: Path | None) -> None:
        self._scanner, self._path = scanner, path
        self.count = 0
        self.skipped = 0
        self.first_skipped = (0, "", "")  # its line, its text, and what is wrong with it
        self.has_lists = False  # whose elements are the records
        self._has_rows = False  # values that are records themselves, even if they are arrays

    def records(self) -> Iterator[list[str]]:
        scanner, empty = self._scanner, 0
        while mark := scanner.peek(_NOT_GAP):
            scanner.hold(_GLANCE)
            if self._path:
                yield from self._under(self._path)
            elif mark != "[" or self._has_rows:
                yield from self._values()
            elif found := _EMPTY.match(scanner.text, scanner.at):  # it could be a list or a row
                scanner.at, empty = found.end(), empty + 1
                self._passed(1)
            elif self._is_list():
                self.has_lists = True
                yield from scanner.element_texts()
                self._passed(1)
            else:
                for values in self._values():
                    yield ["[]"] * empty + values
                    empty = 0

    def _values(self) -> Iterator[list[str]]:
        scanner = self._scanner
        if self._has_rows and (values := scanner.run(_NEXT_RECORD)):
            self.count += len(values)
            yield values
        try:
            values = [scanner.value()] if scanner.peek() == "{" else self._line()
        except JsonError as fault:
            if isinstance(fault, TooLongError) or self._is_broken_document(fault):
                raise
            if mended := self._without_last_commas():
                yield [mended]
                self._passed(1)
            else:
                self._skip(fault)
        else:
            self._has_rows |= not self.has_lists and values[0][0] in "[{"
            yield values
            self._passed(len(values))

    def _without_last_commas(self) -> str | None:
        """Takes the line, if it is an object whose only fault is a comma before a bracket."""
        scanner = self._scanner
        end = scanner.ahead(LINE_END, _MAX_ROW)
        line = scanner.text[scanner.at : end.start() if end else None]
        if not (line.startswith("{") and line.rstrip().endswith("}")):
            return None
        try:
            json.loads(mended := without(LAST_COMMA, line), parse_constant=int)
        except (ValueError, RecursionError):
            return None
        scanner.at += len(line)
        scanner.oddities.clear()
        return mended

    def _line(self) -> list[str]:
        """All its values or none, since plain text may well start with a number or with [1]."""
        scanner, spans, start = self._scanner, [], 0
        try:
            while True:
                spans.append((start, end := scanner.measure(start)))
                after = scanner.ahead(_AFTER_VALUE, _GLANCE, end)
                if not after or after[0] in "\r\n":
                    break
                start, last = after.start() - scanner.at, scanner.text[scanner.at + end - 1]
                if last == "]" and after[0] in ",{":
                    break
                if start == end and last not in '"]}':
                    raise JsonError("expecting value", start)
        except JsonError:
            scanner.oddities.clear()
            raise
        values = [scanner.text[scanner.at + start : scanner.at + end] for start, end in spans]
        scanner.at += end
        return values

    def _is_list(self) -> bool:
        """An array is a row if it has a line to itself, among others, and holds plain cells."""
        scanner = self._scanner
        if not _OPENS.match(scanner.text, scanner.at):
            return not self.count and not scanner.ahead(LINE_END, _MAX_ROW)
        if not (end := scanner.ahead(LINE_END, _GLANCE if self.has_lists else _MAX_ROW)):
            return True
        line = scanner.text[scanner.at : end.start()]
        if not self.count and not scanner.ahead(_NOT_GAP, _GLANCE, len(line)):
            return True
        try:
            cells, size = json.JSONDecoder(parse_int=len).raw_decode(line)
        except (ValueError, RecursionError):
            return True
        if set(map(type, cells)) - {type(None)} == {dict}:
            return True
        rest = line[size:].strip()
        return rest.startswith("[") if rest else self.has_lists

    def _under(self, path: Path) -> Iterator[list[str]]:
        scanner, mark = self._scanner, self._scanner.peek()
        try:
            if mark != "{" and not _OPENS.match(scanner.text, scanner.at):
                raise JsonError("expecting an object")
            scanner.measure(most=_MAX_ROW)
        except JsonError as fault:
            if not isinstance(fault, TooLongError) and not self._is_broken_document(fault):
                self._skip(fault)
                return
        scanner.oddities.clear()
        yield from path.records()
        self._passed(1)

    def _passed(self, count: int) -> None:
        self.count += count
        self._scanner.skip(",")

    def _is_broken_document(self, fault: JsonError) -> bool:
        """It goes on over lines, which would pass for records if only its first were skipped."""
        scanner = self._scanner
        scanner.hold(fault.offset + _GLANCE)
        text, at = scanner.text, scanner.at
        if text[at] not in "[{":
            return False
        is_open = text.find("\n", at, at + fault.offset) >= 0 or _LEFT_OPEN.match(text, at)
        return bool(is_open and _CONTINUED.match(text, at))

    def _skip(self, fault: JsonError) -> None:
        scanner = self._scanner
        if not self.skipped:
            start = LINE_END.split(scanner.text[scanner.at : scanner.at + 80])[0]
            self.first_skipped = (scanner.line(), start, str(fault))
        self.skipped += 1
        scanner.peek(LINE_END)
