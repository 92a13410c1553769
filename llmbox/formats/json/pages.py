"""What a JSON document says about being one page of several."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from llmbox.formats.json.scanner import JsonError, Scanner
from llmbox.formats.parts import PageFacts
from llmbox.sources.content import Content

_MAX_DEPTH, _MAX_KEYS = 4, 500
_MAX_QUOTED = 200
# These are matched with a key's path, in lower case and without _, -, @ or "hydra:".
_CURSOR = re.compile(
    r"(^|\.)(next(page|cursor|token|pagetoken|url|uri|link|pageurl|pageuri|marker|offset|key"
    r"|recordsurl|continuationtoken)?(\.(href|after|link|url|cursor))?"
    r"|cursor|continuation(token)?|continue|after(cursor)?|offset|lastevaluatedkey\..*)$"
)
_EVEN_IF_EMPTY = re.compile(r"(?i)next_?page_?token|lastevaluatedkey")  # others never run out
_HAS_MORE = re.compile(
    r"(^|\.)((has(more|next)|more)(pages?|results|records|items|data)?"
    r"|istruncated|exceededtransferlimit)$"
)
_IS_LAST = re.compile(r"(^|\.)((is)?last(page)?|endofstream)$")
_TOTAL = re.compile(
    r"(^|\.)(total(count|results|size|items|records|rows|elements|entries|hits)?(\.value)?"
    r"|count|numfound|nbhits|numbermatched|recordstotal)$"
)
_PAGING = re.compile(r"(?i)page|offset|limit|start|skip|cursor|next|total_?[a-z]")
_PAGE = re.compile(r"(^|\.)(current)?page(number)?$")
_PAGES = re.compile(r"(^|\.)((total|num|nb)?pages|pagecount|lastpage)$")
_WRAPPING = re.compile(
    r"^$|^(meta\w*|pag\w+|links|hits|response\w*|result|data|info|cursors?|view)$"
)


def facts(content: Content, counts_list: bool) -> PageFacts:
    """Only a list, or a single object with a list in it, can be a page."""
    if content.sample(100, None).lstrip().startswith(("{", "[") if counts_list else "{"):
        scanner, found = Scanner(content.decode(content.unpacked(), None)), dict[str, Any]()
        with suppress(JsonError, RecursionError, ValueError):
            if scanner.peek() == "[":
                return PageFacts(sum(map(len, scanner.element_texts())))
            lists = [*_survey(scanner, "", found)]
            if lists and not scanner.peek():
                return _judged(*max(lists, key=lambda each: each[1]), found)
    return PageFacts()


def _survey(scanner: Scanner, done: str, found: dict[str, Any]) -> Iterator[tuple[str, int]]:
    """Yields the path and the length of each array. Other values go into `found`."""
    for key in scanner.members():
        if len(found) > _MAX_KEYS:
            raise JsonError("it is a record, and no page")
        if (mark := scanner.peek()) == "[":
            yield done + key, sum(map(len, scanner.element_texts()))
        elif mark != "{":
            found[done + key] = json.loads(scanner.value())
        elif done.count(".") < _MAX_DEPTH:
            yield from _survey(scanner, f"{done}{key}.", found)
        else:
            scanner.pass_over()


def _judged(path: str, records: int, found: dict[str, Any]) -> PageFacts:
    beside = path.rpartition(".")[0]

    def values(pattern: re.Pattern[str], *kinds: type) -> dict[str, Any]:
        """Those that are beside the list, at the top, or under a key such as `meta`."""
        return {
            key: value
            for key, value in found.items()
            if type(value) in kinds
            and pattern.search(plain := re.sub(r"[_@-]|hydra:", "", key.lower()))
            and (
                (beside and key.startswith(f"{beside}."))
                or plain.startswith(("next.", "odata.", "total.", "lastevaluatedkey."))
                or _WRAPPING.match(plain.rpartition(".")[0].partition(".")[0])
            )
        }

    flags = values(_HAS_MORE, bool) | {k: not x for k, x in values(_IS_LAST, bool).items()}
    page, pages = ([*values(each, int).values()] for each in (_PAGE, _PAGES))
    if flags and not any(flags.values()):
        return PageFacts(records)
    signs = [key for key, value in (flags | values(_CURSOR, str)).items() if value]
    signs += [key for key, value in values(_CURSOR, int).items() if value and "next" in key.lower()]
    signs += [*values(_PAGES, int)] if page and pages and page[0] < pages[0] else []
    # An order with its items has a total too, and an id.
    is_record = "id" in found and not found.keys() & {"jsonrpc", "resourceType"}
    is_paged = any(map(_PAGING.search, found))
    given = {} if is_record else values(_TOTAL, int, str) if is_paged else values(_TOTAL, int)
    totals = {k: int(x) for k, x in given.items() if re.fullmatch("[0-9]{1,15}", str(x))}
    may_be_amount = not is_paged and {*totals} <= {"total", "count"}
    total = max((x for k, x in totals.items() if x > records or "total" in k.lower()), default=None)
    is_sure = records or flags or any(map(_EVEN_IF_EMPTY.search, signs))
    if not (signs and is_sure):
        return PageFacts(records, total if records else None, may_be_amount=may_be_amount)
    key = max(signs, key=lambda each: isinstance(found[each], str))
    sign = key if len(shown := json.dumps(found[key])) > _MAX_QUOTED else f"{key}: {shown}"
    return PageFacts(records, total, sign, found[key] if isinstance(found[key], str) else "")
