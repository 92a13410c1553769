"""A first look at mounted buckets: how their keys are laid out, and samples of a few objects."""

import asyncio
import re

from llmbox.errors import CallError
from llmbox.preview import descriptions
from llmbox.preview.files import mentions
from llmbox.preview.samples import Sample, Sampler
from llmbox.reader.client import Reader
from llmbox.redaction.redactor import Redactor
from llmbox.sources import file_kinds
from llmbox.sources.buckets.listing import Wanted
from llmbox.sources.buckets.names import Address, Object, is_plain
from llmbox.sources.buckets.source import Buckets
from llmbox.system.wording import size

LIST_SECONDS, SAMPLE_SECONDS = 3, 3
_MAX_FOLDERS, _MAX_SAMPLED, _AT_EACH_END = 16, 6, 3
_ROOM = 5000
_FEW = 2 * _AT_EACH_END + 1


async def preview(
    buckets: Buckets, reader: Reader, prompt: str, redactor: Redactor, with_listings: bool
) -> str:
    lines, seen = list[str](), list[Object]()
    try:
        async with asyncio.timeout(LIST_SECONDS):
            for mount in buckets.names.mounts:
                await _outline(buckets, Address(mount, mount.key), lines, seen)
    except (CallError, TimeoutError) as error:
        lines.append(str(error) or "The rest was not listed, for lack of time.")
    named = [
        each for each in seen if mentions(prompt.replace("/", " "), each.key.rpartition("/")[2])
    ]
    latest = {_layout(each): each for each in seen if file_kinds.kind_of(each.key) != "archive"}
    chosen = {x.name: x for x in [*named, *latest.values()][:_MAX_SAMPLED] if x.size}
    samples = [Sample(name, is_named=each in named) for name, each in chosen.items()]
    sampler = Sampler(
        lambda name: buckets.supply_these([Wanted(chosen[name])], True)._replace(on_read=None),
        reader,
        redactor,
    )
    if not with_listings:
        samples = [each for each in samples if each.is_named]
    await sampler.fill(samples, SAMPLE_SECONDS)
    if not with_listings:
        return "\n\n".join(filter(None, map(descriptions.heading, samples)))
    described = descriptions.describe(samples, [], redactor, _ROOM)
    return "\n\n".join(filter(None, ["\n".join(lines), *described]))


async def _outline(buckets: Buckets, top: Address, lines: list[str], seen: list[Object]) -> None:
    """It goes into a few folders, and of numbered ones only the last, which is the latest."""
    if own := await buckets.finder.look_up(top):
        seen.append(own)
        return lines.append(f"{own.name} ({size(own.size)})")
    pending = [top]
    for _ in range(_MAX_FOLDERS):
        folder = pending.pop()
        pages = buckets.copies.client.pages(top.mount.bucket, f"{folder.key}/".lstrip("/"), True)
        objects, keys = await anext(pages)
        is_whole = len(objects) + len(keys) < 1000
        objects = [x for x in objects if is_plain(x.key) and buckets.is_visible(x.name)]
        keys = [x for x in keys if is_plain(x) and buckets.is_visible(top.at(x).name)]
        names = [f"{each.rpartition('/')[2]}/" for each in keys]
        names += (f"{each.key.rpartition('/')[2]} ({size(each.size)})" for each in objects)
        if len(names) > 4 * _FEW or (len(names) > _FEW and _is_numbered(names)):
            names[_AT_EACH_END:-_AT_EACH_END] = [f"{len(names) - 2 * _AT_EACH_END:,} more"]
        lines.append(f"In {folder.name}/: {', '.join(names)}{', and so on' * (not is_whole)}")
        seen += objects
        unlike = [*{file_kinds.family(each): each for each in keys}.values()]
        pending += (top.at(each) for each in reversed(unlike[:_FEW]))
        if not pending:
            break
    return None


def _is_numbered(names: list[str]) -> bool:
    return all(re.search(r"\d", each.partition(" (")[0]) for each in names)


def _layout(each: Object) -> str:
    """The same for objects that are probably alike. The ends of their names may be random."""
    folder, _, name = each.key.rpartition("/")
    return f"{file_kinds.family(folder)}/{re.split(r'[0-9]', name)[0]}{file_kinds.extension(name)}"
