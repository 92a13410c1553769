"""Absolute paths as plain strings. These run for every entry of a listing; pathlib is too slow."""

import os
import unicodedata
from collections.abc import Iterator

_MAX_LINKS = 40  # as in Linux


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def upwards(path: str) -> Iterator[str]:
    """The path, and each folder above it."""
    while path.strip("/"):
        yield path
        path = path.rpartition("/")[0]
    yield "/"


def names_below(path: str, folder: str) -> list[str]:
    return [name for name in path[len(folder) :].split("/") if name]


def fold(path: str) -> str:
    """One spelling for the names that macOS and Windows drives treat as the same file."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path).casefold()


def normal(absolute: str) -> str:
    """The one spelling that rules see. `normpath` alone keeps two slashes at the start."""
    return "/" + os.path.normpath(absolute).lstrip("/")


def resolve(absolute: str) -> tuple[str, list[str]]:
    """Where a path leads; and how it is spelled from each link that it meets on the way."""
    real, rest = "", absolute.split("/")[::-1]
    through: list[str] = []
    while rest:
        if (name := rest.pop()) in ("", ".", ".."):
            real = real.rpartition("/")[0] if name == ".." else real
            continue
        try:
            target = os.readlink(f"{real}/{name}")
        except OSError:
            real = f"{real}/{name}"
            continue
        through.append(normal("/".join([real, name, *reversed(rest)])))
        if len(through) > _MAX_LINKS:  # left as a link, which nothing opens
            return f"{real}/{name}", through
        real, rest = "" if target.startswith("/") else real, rest + target.split("/")[::-1]
    return real or "/", through
