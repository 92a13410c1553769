"""Absolute paths as plain strings. These run for every entry of a listing; pathlib is too slow."""

import unicodedata


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def names_below(path: str, folder: str) -> list[str]:
    return [name for name in path[len(folder) :].split("/") if name]


def fold(path: str) -> str:
    """One spelling for the names that macOS and Windows drives treat as the same file."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path).casefold()


def split_pattern(pattern: str) -> tuple[str, list[str]]:
    """A glob's leading plain folders, and its segments from the first wildcard on."""
    segments = pattern.split("/")
    wild = (index for index, each in enumerate(segments) if any(mark in each for mark in "*?[{"))
    first = next(wild, len(segments))
    plain = "/".join(segments[:first]) or ("/" if pattern.startswith("/") else ".")
    return plain, [each for each in segments[first:] if each not in ("", ".")]
