"""Records that are under a key of a JSON document: reading them, and noticing them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from llmbox.errors import CallError
from llmbox.formats.json.scanner import JsonError, Scanner
from llmbox.formats.parts import SAMPLE_SIZE, TableOptions
from llmbox.sources.content import Content

_MAX_KEYS = 40
_MAX_DEPTH = 4
_SURVEYED_SIZE = 8 << 20
_SURVEYED_KEYS = 500
_RECORDS = re.compile(r"\[\s*[\[{]")
_OBJECTS = re.compile(r"\[\s*\{")
_EMPTY = re.compile(r"\[\s*\]")
_LIST_KEY = re.compile(r"(?i)(^|\.)(data|items|results?|records|rows|hits|value|entries|features)$")
_ASIDE = re.compile(r"(?i)(^|\.)(warnings|_?links)$")  # beside a list of records that is empty
_NEXT_PAGE = re.compile(r"(?i)(^|\.)(next_?(page|token|cursor|url|link)\w*|has_?more|_scroll_id)$")
_PAGING = re.compile(
    r"(?i)next|cursor|continuation|pagina|paging|has_?more|total_?(count|results|pages|size)"
    r"|^(page|page_?(info|size|number)|per_?page|offset|count|meta|_?links|_scroll_id)$"
)
_PAGE_SIZE = 4096  # a list of records this long is a page, whatever is beside it


class Path:
    """Keys joined by dots. An array on the way stands for each of its elements."""

    def __init__(self, scanner: Scanner, path: str) -> None:
        self._scanner, self._path = scanner, path
        self.found = 0
        self.missed = 0  # objects in which the path led nowhere
        self.first_missed = ""
        self.is_to_object = False
        self._reached = ""
        self._keys: dict[str, None] = {}  # at the furthest place reached

    def records(self, done: str = "") -> Iterator[list[str]]:
        """Of the value at the scanner. `done` is the way to it, with a dot after each key."""
        scanner, mark = self._scanner, self._scanner.peek()
        if done == f"{self._path}.":
            self.found += 1
            self.is_to_object = mark == "{"
            if mark == "[":
                yield from scanner.element_texts()
            elif (text := scanner.value()) != "null":
                yield [text]
        elif mark == "[":
            for _ in scanner.elements():
                yield from self.records(done)
        elif mark == "{":
            yield from self._within(done)
        else:
            self._miss()
            scanner.pass_over()

    def what_there_is(self) -> str:
        keys = ", ".join(map(repr, islice(self._keys, _MAX_KEYS)))
        more = " and more" if len(self._keys) > _MAX_KEYS else ""
        where = f" under {self._reached[:-1]!r}" if self._reached else ""
        return f"The keys{where} are {keys}{more}" if keys else f"There are no keys{where}"

    def _within(self, done: str) -> Iterator[list[str]]:
        if len(done) > len(self._reached):
            self._reached, self._keys = done, {}
        leads_on = False
        for key in self._scanner.members():
            if done == self._reached and len(self._keys) <= _MAX_KEYS:
                self._keys[key[:80]] = None
            if f"{self._path}.".startswith(way := f"{done}{key}."):
                leads_on = True
                yield from self.records(way)
            else:
                self._scanner.pass_over()
        if not leads_on:
            self._miss()

    def _miss(self) -> None:
        self.first_missed = self.first_missed or f"the one at line {self._scanner.line()}"
        self.missed += 1


def only_records(content: Content, options: TableOptions) -> str | None:
    """The path to the document's one array of objects, if it has just one.

    Of several documents, each must plainly be a page: an order with its items is a record itself.
    """
    start = content.sample(SAMPLE_SIZE, options.encoding).lstrip()
    if not start.startswith("{") or (
        len(start) < SAMPLE_SIZE // 2 and not re.search(r"\[\s*[{\]]", start)
    ):
        return None
    copy = content.again()
    scanner = Scanner(copy.decode(copy.unpacked(), options.encoding))
    arrays: list[str] = []
    empty: list[str] = []
    others: list[str] = []

    def survey(done: str, depth: int) -> None:
        for key in scanner.members():
            scanner.hold(_PAGE_SIZE)
            if len(arrays) > 1 or len(others) > _SURVEYED_KEYS:
                raise JsonError("enough is known")
            if scanner.text.startswith("{", scanner.at) and depth < _MAX_DEPTH:
                survey(f"{done}{key}.", depth + 1)
                continue
            if _EMPTY.match(scanner.text, scanner.at):
                empty.append(done + key)
            (arrays if _OBJECTS.match(scanner.text, scanner.at) else others).append(done + key)
            scanner.pass_over()

    is_lines = re.search(r"\.(ndjson|jsonl|log)\b", content.name)
    with suppress(JsonError, RecursionError, CallError):
        scanner.peek()
        survey("", 1)
        if any(map(_LIST_KEY.search, empty)):
            arrays[:] = [each for each in arrays if not _ASIDE.search(each)]
        if not arrays and (lists := _lists_among(empty, others, bool(content.remote))):
            return None if is_lines or scanner.peek() else lists[0]
        if len(arrays) == 1:
            is_page = not others or any(map(_NEXT_PAGE.search, others))
            return arrays[0] if is_page or not (is_lines or scanner.peek()) else None
    return None


def _lists_among(empty: list[str], keys: list[str], is_response: bool) -> list[str]:
    """The empty arrays that stand where a page's records would."""
    rest = [each.rpartition(".")[2] for each in keys if each not in empty]
    is_page = (is_response and not rest) or any(map(_PAGING.search, rest))
    return [x for x in empty if _LIST_KEY.search(x) or is_page] if "id" not in keys else []


def wrapped(record: str, is_alone: bool) -> list[str]:
    """The paths to the arrays of records that this one wraps, longest array first.

    One of many must look like a page: an order with its items is a record in its own right.
    """
    text = record[:_SURVEYED_SIZE]
    scanner = Scanner(iter([text]))
    scanner.hold(len(text) + 1)
    sizes: dict[str, int] = {}
    others: list[str] = []

    def survey(done: str, depth: int) -> None:
        for key in scanner.members():
            if len(others) + len(sizes) > _SURVEYED_KEYS:
                raise JsonError("enough is known")
            start = scanner.at
            if _RECORDS.match(text, start):
                sizes[done + key] = len(text) - start
                scanner.pass_over()
                sizes[done + key] = scanner.at - start
            elif text.startswith("{", start) and depth < _MAX_DEPTH:
                survey(f"{done}{key}.", depth + 1)
            else:
                others.append(key)
                scanner.pass_over()

    with suppress(JsonError, RecursionError):
        if scanner.peek() == "{":
            survey("", 1)
    is_most = sum(sizes.values()) > max(_PAGE_SIZE, 0.9 * len(text))
    is_page = is_alone or is_most or not others or any(map(_PAGING.search, others))
    return sorted(sizes, key=lambda path: -sizes[path]) if is_page else []
