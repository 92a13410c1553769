"""Puts samples into words that fit the room, and says which files that leaves out."""

import json
import os
import re
from collections.abc import Sequence

from llmbox.preview.findings import Profile
from llmbox.preview.samples import Sample
from llmbox.redaction.redactor import Redactor
from llmbox.system.wording import cut, some

_LINE_WIDTH, _SHORT_LINE_WIDTH, _NOTE_WIDTH = 300, 160, 350
_MAX_NOTES, _MAX_PATHS, _MAX_SHEETS, _MAX_COLUMNS = 4, 4, 30, 30
_ROOM_FOR_OMISSIONS = 400
_OUTERMOST_KEY = re.compile(r'\[?("(?:[^"\\]|\\.)*")|[^.\[]+')  # of a.b, ["a b"].c or "a b"
_COLUMNS_ROOM, _NAMED_COLUMNS_ROOM, _BRIEF_COLUMNS_ROOM = 1200, 3000, 350


def first_lines(path: str, lines: Sequence[str], width: int = _LINE_WIDTH) -> str:
    """They have been redacted."""
    title = f"First lines of {os.path.normpath(path)}:"
    return "\n".join([title, *(cut(line, width) for line in lines)])


def heading(sample: Sample) -> str:
    """How it starts, and its columns as SQL names them."""
    lines = [_opening(sample, is_full=True)] if sample.lines or sample.sheets else []
    for table in sample.tables:
        found = (_OUTERMOST_KEY.match(name) for name, _, _ in table.columns)
        names = [*dict.fromkeys(each[1] or _quoted(each[0]) for each in found if each)]
        lines += [f"Columns: {some(names, _MAX_COLUMNS)}"] * bool(names)
    return "\n".join(lines)


def describe(
    samples: Sequence[Sample], unsampled: list[str], redactor: Redactor, room: int
) -> list[str]:
    """Every file gets a brief description before any that was not named gets a full one."""
    groups: dict[str, list[Sample]] = {}
    for sample in filter(_is_worth_showing, samples):
        names = [[column[0] for column in table.columns] for table in sample.tables]
        key = repr((names, sample.sheets)) if any(names) else sample.path
        groups.setdefault(key, []).append(sample)
    texts: dict[str, str] = {}
    room -= _ROOM_FOR_OMISSIONS
    for in_full in (False, True):
        for key, group in groups.items():
            for is_full in dict.fromkeys([in_full or group[0].is_named, in_full]):
                text = _group(group, redactor, is_full)
                if (extra := len(text) - len(texts.get(key, "")) + 2) <= room:
                    texts[key], room = text, room - extra
                    break
    late = [each.path for each in samples if not each.is_done]
    crowded = [each.path for key in groups if key not in texts for each in groups[key]]
    omissions = {"Not sampled in full, for lack of time": late, "Not shown": crowded + unsampled}
    said = [f"{why}: {some(paths, _MAX_PATHS)}" for why, paths in omissions.items() if paths]
    return [*(texts[key] for key in groups if key in texts), "\n".join(said)]


def _is_worth_showing(sample: Sample) -> bool:
    """Notes and settings are shown only to a question that names them."""
    if sample.is_named or sample.kind in ("table", "workbook", "log"):
        return bool(sample.lines or sample.sheets or sample.notes)
    return bool(sample.as_log) or any(table.has_records for table in sample.tables)


def _group(group: list[Sample], redactor: Redactor, is_full: bool) -> str:
    """Files with the same columns: the first, and what is odd in only the others."""
    first, *others = group
    as_log = [cut(redactor(first.as_log), _NOTE_WIDTH)] if first.as_log else []
    lines = [_opening(first, is_full), *as_log, *_notes(first.notes, redactor)]
    room = _NAMED_COLUMNS_ROOM if first.is_named else _COLUMNS_ROOM
    for table in first.tables:
        share = (room if is_full else _BRIEF_COLUMNS_ROOM) // min(len(first.tables), 3)
        lines += [f"{table.title}:", *_columns(table, share)] if table.columns else []
        lines += _notes(table.notes, redactor)
    if others:
        lines.append(f"The same columns are in: {some([x.path for x in others], _MAX_PATHS)}")
    seen = set(_oddities(first))
    differences = []
    for other in others:
        new = {key: text for key, text in _oddities(other).items() if key not in seen}
        differences += [f"in {other.path}, {text}" for text in dict.fromkeys(new.values())]
        seen.update(new)
    return "\n".join(lines + _notes(differences, redactor))


def _opening(sample: Sample, is_full: bool) -> str:
    if sample.sheets:
        names = [_quoted(x) + " (hidden)" * (not shown) for x, shown in sample.sheets.items()]
        return f"Sheets of {sample.path}: {some(names, _MAX_SHEETS)}"
    if not sample.lines:
        return f"About {sample.path}:"
    if sample.is_named and is_full:
        return first_lines(sample.path, sample.lines)
    count = 2 if sample.tables or not is_full else 3
    width = _LINE_WIDTH if is_full and not sample.tables else _SHORT_LINE_WIDTH
    return first_lines(sample.path, sample.lines[:count], width)


def _columns(table: Profile, room: int) -> list[str]:
    """Names come first, then the summaries of odd columns, then the other summaries."""
    names: list[str] = []
    for name, _, _ in table.columns:
        if (room := room - len(name) - 2) < 0:
            break
        names.append(name)
    detailed = {}
    for at in sorted(range(len(names)), key=lambda at: not table.columns[at][2]):
        if (size := len(summary := table.columns[at][1]) + 3) <= room:
            detailed[at], room = f"  {names[at]}: {summary}", room - size
    rest = [name for at, name in enumerate(names) if at not in detailed]
    if more := len(table.columns) - len(names):
        rest.append(f"and {more:,} more")
    lines = [detailed[at] for at in sorted(detailed)]
    return lines + [f"  {'also ' * bool(lines)}{', '.join(rest)}"] * bool(rest)


def _oddities(sample: Sample) -> dict[tuple[str, str], str]:
    found = {("", note): note for note in sample.notes}
    for table in sample.tables:
        found |= {("", note): note for note in table.notes}
        for name, summary, oddities in table.columns:
            found |= {(name, kind): f"{name}: {summary}" for kind in oddities}
    return found


def _notes(notes: list[str], redactor: Redactor) -> list[str]:
    shown = [f"Note: {cut(_redacted(each, redactor), _NOTE_WIDTH)}" for each in notes[:_MAX_NOTES]]
    return shown + [f"and {len(notes) - _MAX_NOTES:,} more notes"] * (len(notes) > _MAX_NOTES)


def _redacted(warning: str, redactor: Redactor) -> str:
    """A warning may quote the start of a cell, which may be the start of a secret."""
    *starts, last = warning.split("…")
    return redactor("…".join([*map(redactor.mask.whole_part, starts), last]))


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)
