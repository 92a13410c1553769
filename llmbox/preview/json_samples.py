"""Finds the records in the start of a JSON file, which may break off anywhere."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_START = re.compile(r'\s*+(\{\s*+["}]|\[\s*+[\[{"])')
_NEXT = re.compile(r"\S")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{},]')
_CLOSERS = {"[": "]", "{": "}"}
_MAX_DEPTH, _MAX_OTHERS, _MAX_BAD_LINES = 4, 8, 200
_scan = json.JSONDecoder().raw_decode


class Sample(NamedTuple):
    records: list[Any]
    notes: list[str]
    path: str = ""  # of the keys that lead to the records
    is_document: bool = False  # one object, with no records in it


def read(text: str, is_whole: bool) -> Sample | None:
    """None if it is not JSON."""
    if not any(map(_START.match, [text, *text.split("\n", 3)[1:3]])):
        return None
    try:
        values, bad_lines, was_closed = _values(text, is_whole)
    except (ValueError, RecursionError):
        return None
    if len(values) <= bad_lines:
        return None
    notes = [f"lines that are not JSON in the sample: {bad_lines}."] * bool(bad_lines)
    if len(values) > 1:
        return Sample(values, notes)
    arrays = {"": values[0]} if isinstance(values[0], list) else dict(_arrays(values[0]))
    if not any(arrays.values()):
        return Sample(values, notes, is_document=True)
    path = max(arrays, key=lambda each: len(arrays[each]))
    records = arrays.pop(path)
    top = values[0] if path else ()
    others = [*dict.fromkeys([*arrays, *(key for key in top if key != path.partition(".")[0])])]
    if others:
        shown = json.dumps(others[:_MAX_OTHERS], ensure_ascii=False)[1:-1]
        notes.append(f"beside the records: {shown}{' and more' * (len(others) > _MAX_OTHERS)}.")
    return Sample((records[:-1] or records) if was_closed else records, notes, path)


def _values(text: str, is_whole: bool) -> tuple[list[Any], int, bool]:
    """Also how many lines were not JSON, and whether the only value had to be closed."""
    values: list[Any] = []
    at = bad_lines = 0
    while (found := _NEXT.search(text, at)) and bad_lines < _MAX_BAD_LINES:
        try:
            value, at = _scan(text, found.start())
        except json.JSONDecodeError as error:
            end = text.find("\n", found.start())
            breaks_off = not is_whole and text.find("\n", error.pos) < 0
            if breaks_off and not values:
                return [json.loads(_closed(text[found.start() :]))], bad_lines, True
            if breaks_off:
                break
            at, bad_lines = len(text) if end < 0 else end, bad_lines + 1
        else:
            if isinstance(value, dict | list):
                values.append(value)
            else:
                at, bad_lines = text.find("\n", at) + 1 or len(text), bad_lines + 1
    return values, bad_lines, False


def _closed(text: str) -> str:
    """Up to its last comma, with the brackets that are open there closed."""
    stack = closers = ""
    end = 0
    for token in _TOKEN.finditer(text):
        if (mark := token[0]) == ",":
            end, closers = token.start(), stack
        elif mark in _CLOSERS:
            stack = _CLOSERS[mark] + stack
        elif mark in "]}":
            stack = stack[1:]
    return text[:end] + closers


def _arrays(value: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, list[Any]]]:
    for key, inner in value.items():
        if isinstance(inner, list) and inner and isinstance(inner[0], dict | list):
            yield ".".join([*path, key]), inner
        elif isinstance(inner, dict) and len(path) < _MAX_DEPTH:
            yield from _arrays(inner, (*path, key))
