"""Markdown files with YAML front matter, as skills and subagents are written."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from llmbox.config.folders import settings_folder
from llmbox.errors import CallError
from llmbox.sources.mounts import disk, listing
from llmbox.sources.mounts.mounts import Mounts
from llmbox.sources.text import Decoder

MAX_BYTES = 1 << 20
_MAX_ENTRIES = 200
_MAX_FRONT_MATTER = 20_000
_MAX_DESCRIPTION = 1024
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_NAME = re.compile(r"\w[\w .:-]{0,63}")


class _Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T", bound=_Named)


class DocumentFolder(Protocol):
    """A folder of documents. Its methods raise OSError or CallError."""

    @property
    def path(self) -> str: ...

    def names(self) -> list[str]: ...

    def read(self, name: str, limit: int) -> bytes: ...


class OwnFolder:
    """One of the person's or of llmbox's own, where links are followed."""

    def __init__(self, folder: Path) -> None:
        self.path = str(folder)

    def names(self) -> list[str]:
        return sorted(os.listdir(self.path))

    def read(self, name: str, limit: int) -> bytes:
        with open(os.open(f"{self.path}/{name}", os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return file.read(limit) or b""


@dataclass(frozen=True)
class MountedFolder:
    """One in a mount, under the same rules as a script's own reads."""

    mounts: Mounts
    path: str

    def names(self) -> list[str]:
        return sorted(entry.name for entry in disk.scan(self.mounts.locate(self.path)))

    def read(self, name: str, limit: int) -> bytes:
        with disk.open_file(self.mounts.locate(f"{self.path}/{name}")) as file:
            return file.read(limit)


def folders_named(name: str, mounts: Mounts | None, *homes: str) -> list[DocumentFolder]:
    """The person's own, then any in `homes` at the top of a mount."""
    own = settings_folder() / name
    found: list[DocumentFolder] = [OwnFolder(own)] if os.path.isdir(own) else []
    if mounts:
        tops = dict.fromkeys(each.path for each in mounts.all if not each.is_file)
        entries = (listing.look_up(mounts, f"{top}/{e}/{name}") for top in tops for e in homes)
        found += [MountedFolder(mounts, each.path) for each in entries if each and each.is_folder]
    return found


class Unusable(Exception):
    pass


@dataclass(frozen=True)
class Document:
    name: str
    description: str  # on one line
    fields: dict[str, Any]
    body: str


def collect(
    sources: Sequence[DocumentFolder],
    load: Callable[[DocumentFolder, str], T],
    complain: Callable[[str], None],
) -> dict[str, T]:
    """What `load` makes of each entry. Of two with one name, the first is kept."""
    found: dict[str, T] = {}
    for source in sources:
        try:
            names = [name for name in source.names() if not name.startswith(".")]
        except (OSError, CallError) as error:
            complain(f"{source.path} was left out: {_reason(error)}.")
            continue
        if len(names) > _MAX_ENTRIES:
            complain(f"Only the first {_MAX_ENTRIES} entries of {source.path} were read.")
        for name in names[:_MAX_ENTRIES]:
            try:
                with suppress(FileNotFoundError, NotADirectoryError):
                    item = load(source, name)
                    found.setdefault(item.name, item)
            except Unusable as error:
                complain(f"{source.path}/{name} was left out: {error}.")
    return found


def read_text(source: DocumentFolder, name: str) -> str:
    """Raises FileNotFoundError or NotADirectoryError if there is none, and otherwise Unusable."""
    try:
        data = source.read(name, MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise
    except (OSError, CallError) as error:
        raise Unusable(_reason(error)) from error
    if len(data) > MAX_BYTES:
        raise Unusable(f"it is over {MAX_BYTES >> 20} MB")
    text = (decoder := Decoder()).decode(data, final=True)
    if decoder.lossy or "\0" in text:
        raise Unusable("it is not UTF-8 text")
    return re.sub(r"\r\n?", "\n", text)


def parse(text: str, default_name: str) -> Document:
    """Without a description, the first line serves as one."""
    found = _FRONT_MATTER.match(text)
    fields, body = (_fields(found[1]), text[found.end() :].strip()) if found else ({}, text.strip())
    name = fields.get("name") or default_name
    description = fields.get("description") or body.partition("\n")[0].lstrip("# ")
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise Unusable("its name must be at most 64 letters, digits, spaces and hyphens")
    if not (isinstance(description, str) and description):
        raise Unusable("it needs a description, as text")
    return Document(name, " ".join(description.split())[:_MAX_DESCRIPTION], fields, body)


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def _fields(front_matter: str) -> dict[str, Any]:
    import yaml

    if len(front_matter) > _MAX_FRONT_MATTER:
        raise Unusable(f"its front matter is over {_MAX_FRONT_MATTER:,} characters")
    fields: dict[str, Any] = {}
    for entry in re.split(r"\n(?=[\w\"'][^\n:]*:(?:\s|$))", front_matter):
        try:
            found = yaml.load(entry, yaml.BaseLoader) or {}  # only strings, lists and tables
        except (yaml.YAMLError, RecursionError):  # other agents take a colon or a * as text
            key, colon, text = entry.partition(": ")
            found = colon and {key.strip(): text.strip()}
        if not isinstance(found, dict):
            raise Unusable("its front matter must be lines of `key: value`")
        fields |= found
    return fields
