"""A first look at the mounts, which saves the model the round that it would spend on one."""

import asyncio
import re
from contextlib import suppress
from functools import partial

from llmbox.errors import CallError
from llmbox.preview import descriptions, outline
from llmbox.preview.outline import File
from llmbox.preview.samples import Sample, Sampler
from llmbox.reader.client import Reader, Supply
from llmbox.redaction.redactor import Redactor
from llmbox.sources import file_kinds
from llmbox.sources.jobs import StartOfText
from llmbox.sources.mounts import disk, listing
from llmbox.sources.mounts.listing import Entry
from llmbox.sources.mounts.mounts import Mounts
from llmbox.sources.mounts.source import MountedFiles

WALK_SECONDS, SAMPLE_SECONDS = 0.08, 0.34
_ROOM, _LISTING_ROOM = 8000, 2400  # in characters
_MAX_SAMPLED = 16
_MAX_PROMPT = 10_000
_MAX_SCANNED = 5000
_MAX_FILES = 4
_MAX_WORDS = 500
_HEAD_SECONDS = 2
_LINES = 4
_WORD = re.compile(r"[^\W\d_]{3,}")


async def preview(
    mounts: Mounts, reader: Reader, prompt: str, redactor: Redactor, with_listings: bool
) -> str:
    """Each mount's outline, and samples of the files that the question is likely to be about.

    Without listings, only the first lines of those that it names.
    """
    if not with_listings:
        return await _heads(mounts, reader, prompt, redactor)
    folders = dict.fromkeys(each.path for each in mounts.all if not each.is_file)
    tops = await outline.survey(mounts, folders, WALK_SECONDS)
    sections = [outline.listing(top, _LISTING_ROOM // len(tops)) for top in tops]
    files = [file for top in tops for file in top.all_files if file.size]
    samples, unsampled = _choose(mounts, prompt[:_MAX_PROMPT], files)
    if samples:
        await Sampler(partial(_supply, mounts, reader), reader, redactor).fill(
            samples, SAMPLE_SECONDS
        )
    room = _ROOM - sum(map(len, sections))
    sections += descriptions.describe(samples, unsampled, redactor, room)
    return "\n\n".join(filter(None, sections))


def _supply(mounts: Mounts, reader: Reader, path: str) -> Supply:
    return MountedFiles(mounts, reader).supply([path], "file")


def _choose(mounts: Mounts, prompt: str, files: list[File]) -> tuple[list[Sample], list[str]]:
    """Those to sample, in order; and the paths of the likely ones beyond them."""
    mounted = [each.path for each in mounts.all if each.is_file]
    mentioned = [each.path for each in files if mentions(prompt, each.name)][:_MAX_SAMPLED]
    named = [path for path in _words(prompt) if _is_file(mounts, path)] + mentioned + mounted
    chosen: dict[str, Sample] = {}
    likely = _likely(prompt, files)
    for at, path in enumerate([*named, *likely]):
        if len(chosen) == _MAX_SAMPLED:
            break
        with suppress(CallError, OSError):
            place = mounts.locate(path)
            if (sample := Sample(place.path, is_named=at < len(named))).kind != "archive":
                chosen.setdefault(place.real, sample)
    taken = {each.path for each in chosen.values()}
    is_full = len(chosen) == _MAX_SAMPLED
    rest = [path for path in dict.fromkeys(mentioned + mounted + likely) if path not in taken]
    return list(chosen.values()), rest if is_full else []


def _likely(prompt: str, files: list[File]) -> list[str]:
    """One of each family before a second of any. A log's rotations would add nothing."""
    asked = set(_WORD.findall(prompt.lower()))
    families: dict[str, list[File]] = {}
    for file in files:
        families.setdefault(file.family, []).append(file)
    ranked = []
    for first, *others in families.values():
        if (kind := file_kinds.kind_of(first.name)) in ("archive", "other"):
            continue
        if kind == "log":
            others = [each for each in others if file_kinds.unrotated(each.name) == each.name]
        is_asked = asked.intersection(_WORD.findall(first.name.lower().partition(".")[0]))
        for turn, file in enumerate([first, *reversed(others)]):
            rank = min(turn, 2), not is_asked, kind == "text", file.path.count("/")
            ranked.append((rank, file.path))
    return [path for _, path in sorted(ranked, key=lambda each: each[0])]


def _words(prompt: str) -> list[str]:
    words = re.findall(r"[^\s\"'`,;()<>]+", prompt)[:_MAX_WORDS]
    return list(dict.fromkeys(word.rstrip(".?!:") for word in words))


def _is_file(mounts: Mounts, path: str) -> bool:
    with suppress(CallError):
        return bool((entry := listing.look_up(mounts, path)) and not entry.is_folder)
    return False


async def _heads(mounts: Mounts, reader: Reader, prompt: str, redactor: Redactor) -> str:
    candidates = []
    for mount in {each.path: each for each in mounts.all}.values():
        if mount.is_file:
            candidates.append(mount.path)
            continue
        with suppress(CallError, OSError):
            found = await _scan(mounts, mount.path)
            candidates += [each.path for each in found if mentions(prompt, each.name)]
    heads: dict[str, str] = {}
    for word in [*_words(prompt), *candidates]:
        with suppress(CallError, OSError):
            path = await _first_file(mounts, word) if word.endswith("/") else word
            real = mounts.locate(path).real
            if (
                real not in heads
                and len(heads) < _MAX_FILES
                and (head := await _head(mounts, reader, path, redactor))
            ):
                heads[real] = head
    return "\n\n".join(heads.values())


async def _first_file(mounts: Mounts, folder: str) -> str:
    files = (each.name for each in await _scan(mounts, folder) if not each.is_folder)
    return folder + next(files, "")


async def folder_listing(mounts: Mounts, folder: str, limit: int) -> str:
    return _listing(mounts, folder, await _scan(mounts, folder), limit)


async def _scan(mounts: Mounts, folder: str) -> list[Entry]:
    found = []
    async for entry in listing.entries(mounts, folder):
        found.append(entry)
        if len(found) == _MAX_SCANNED:
            break
    return sorted(found, key=lambda entry: entry.name)


def mentions(prompt: str, name: str) -> bool:
    return name in prompt and bool(
        re.search(rf"(?<![\w./@-]){re.escape(name)}(?!\.?[\w-])", prompt)
    )


def _listing(mounts: Mounts, folder: str, found: list[Entry], limit: int) -> str:
    lines = [_describe(mounts, entry) for entry in found[:limit]] or ["(none)"]
    if len(found) > limit:
        count = "many" if len(found) == _MAX_SCANNED else f"{len(found) - limit:,}"
        lines.append(f"and {count} more")
    return "\n".join([f"Files in {folder}:", *lines])


def _describe(mounts: Mounts, entry: Entry) -> str:
    if entry.is_folder:
        return f"{entry.name}/"
    with suppress(CallError, OSError):
        return f"{entry.name} ({disk.status(mounts.locate(entry.path)).st_size:,} bytes)"
    return entry.name


async def _head(mounts: Mounts, reader: Reader, path: str, redactor: Redactor) -> str | None:
    if not listing.look_up(mounts, path):
        return None
    sample = Sample(path, is_named=True)
    if sample.kind in ("json", "workbook"):  # whose first lines do not name the columns
        await Sampler(partial(_supply, mounts, reader), reader, redactor).fill(
            [sample], _HEAD_SECONDS
        )
        return descriptions.heading(sample)
    await reader.ready()
    async with asyncio.timeout(_HEAD_SECONDS):
        text, _ = await reader.ask(StartOfText(1), _supply(mounts, reader, path))
    if "\0" in text or not text.strip():
        return None
    lines = re.split(r"\r\n|\r|\n", redactor(text).rstrip(), maxsplit=_LINES)[:_LINES]
    return descriptions.first_lines(path, lines)
