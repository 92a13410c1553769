"""`@path` in a chat message: what it can be completed to, and what it attaches."""

import os
import re
import stat
from contextlib import aclosing, suppress
from dataclasses import dataclass

from llmbox.errors import CallError, UsageError
from llmbox.preview.files import folder_listing
from llmbox.providers import images
from llmbox.reader.client import MIN_MEMORY_MB, Reader
from llmbox.sources.content import is_binary
from llmbox.sources.jobs import StartOfText
from llmbox.sources.mounts import disk, listing
from llmbox.sources.mounts.mounts import Mounts
from llmbox.sources.mounts.source import MountedFiles

MAX_CHARACTERS = 100_000  # of all the files in one message
_MAX_ENTRIES = 500
_MENTION = re.compile(r'(?<![^\s(])@(?:"([^"\n]+)"|(\S+))')


@dataclass(frozen=True)
class Attachment:
    remark: str  # for the person
    text: str = ""
    image: images.Image | None = None


async def attachments(mounts: Mounts | None, message: str) -> list[Attachment]:
    """A word that names nothing, such as @Override, is remarked on only if it looks like a path."""
    found: list[Attachment] = []
    for quoted, word in dict.fromkeys(_MENTION.findall(message)):
        path = quoted or word
        room = MAX_CHARACTERS - sum(len(each.text) for each in found)
        try:
            if not mounts:
                raise UsageError("nothing is mounted; /mount would allow it")
            path = (
                path if quoted or listing.look_up(mounts, path) else path.rstrip(".,;:?!)") or "."
            )
            with disk.node_errors(path):
                found.append(await _attach(mounts, path, room))
        except (CallError, UsageError) as error:
            if quoted or re.search(r"[./]", path):
                found.append(Attachment(f"Not attached, @{path}: {error}"))
    return found


async def completions(mounts: Mounts | None, typed: str) -> list[str]:
    """The paths that start so, with a slash after each folder."""
    if not mounts:
        return []
    folder, start = os.path.split(typed)
    paths = []
    with suppress(CallError, OSError):
        async for entry in listing.entries(mounts, folder or "."):
            if entry.name.startswith(start) and not entry.leads_out:
                paths.append(os.path.join(folder, entry.name) + "/" * entry.is_folder)
    for mount in mounts.all:
        near = os.path.relpath(mount.path)
        name = (mount.path if near.startswith("..") else near) + "/" * (not mount.is_file)
        paths += [name] if name.startswith(typed) and name not in (typed, "./") else []
    return sorted(set(paths))[:_MAX_ENTRIES]


async def _attach(mounts: Mounts, path: str, room: int) -> Attachment:
    place = mounts.locate(path)
    if room <= 0:
        raise UsageError(f"a message takes {MAX_CHARACTERS:,} characters of files")
    if stat.S_ISDIR(disk.status(place).st_mode):
        text = await folder_listing(mounts, place.path, _MAX_ENTRIES)
        return Attachment(f"Attached the listing of {path}", text[:room])
    with disk.open_file(place) as file:
        if images.media_type(head := file.read(16)):
            image = images.from_bytes(head + file.read(images.MAX_BYTES), path)
            return Attachment(f"Attached the image {path}", image=image)
    async with aclosing(Reader(MIN_MEMORY_MB)) as reader:
        supply = MountedFiles(mounts, reader).supply([place.path], "file")
        text, problems = await reader.ask(StartOfText(4 * room + 1), supply)
    warnings = "".join(f"\n{each.text}" for each in problems)
    if is_binary(text.encode()):
        raise UsageError("it is not text or an image. Name it without the @, for a script to read")
    if len(text) <= room:
        return Attachment(f"Attached {path}{warnings}", f"All of {place.path}:\n{text}{warnings}")
    text = text[: text.rfind("\n", 0, room) + 1 or room]
    remark = f"Attached only the first {len(text):,} characters of {path}{warnings}"
    return Attachment(remark, f"Only the start of {place.path}:\n{text}{warnings}")
