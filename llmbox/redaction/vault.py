"""Gives each value its placeholder, and remembers which is which for as long as a session lasts."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import get_args
from urllib.parse import unquote

from llmbox.config.folders import data_folder, make_private_folder
from llmbox.config.variables import is_distinctive
from llmbox.redaction.columns import Tables
from llmbox.redaction.spans import Kind, Span
from llmbox.system.drafts import write_whole

PREFIX = f"(?:{'|'.join(get_args(Kind)).upper()})_"
PLACEHOLDER = rf"{PREFIX}[0-9a-f]{{8}}(?:_url)?"

_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[23][0-9A-F]))\S"
_KEY_SIZE = 32
_HEAD = 7  # characters by which a credential that was met before is looked up
_MAX_LENGTHS = 16  # of the credentials that share a head


def placeholders_in(text: str) -> list[re.Match[str]]:
    has_any = any(f"{kind.upper()}_" in text for kind in get_args(Kind))
    return [*re.finditer(PLACEHOLDER, text)] if has_any else []


class Vault:
    def __init__(self) -> None:
        self.values: dict[str, str] = {}  # by placeholder
        self.tables = Tables()
        self._placeholders: dict[str, str] = {}
        self._quoted: dict[str, str] = {}  # as a value was spelled, by its quote and placeholder
        self._lengths: dict[str, set[int]] = {}  # of the credentials, by their heads

    def placeholder(self, value: str, kind: Kind) -> str:
        """A percent-encoded address has that of the plain one, with `_url` after it."""
        if name := self._placeholders.get(value):
            return name
        if kind == "email" and "%" not in (plain := unquote(value)) and plain != value:
            name = f"{self.placeholder(plain, kind)}_url"
        digested = value.encode(errors="surrogatepass")
        while not name or self.values.get(name, name) != name:  # another value has it
            digested += b"\0"
            digest = hashlib.blake2b(digested, key=self._key, digest_size=4)
            name = f"{kind.upper()}_{digest.hexdigest()}"
        self.add(name, value)
        return name

    def add(self, name: str, value: str) -> None:
        self.values[name], self._placeholders[value] = value, name
        if name.startswith("SECRET") and (
            is_distinctive(value) or re.fullmatch(r"(?=.*\d)\D.{6}", value)
        ):
            lengths = self._lengths.setdefault(value[:_HEAD], set())
            if len(lengths) < _MAX_LENGTHS:
                lengths.add(len(value))

    def note_spelling(self, name: str, quote: str, spelled: str) -> None:
        self._quoted[quote + name] = spelled

    def credentials_in(self, text: str) -> Iterator[Span]:
        """Those that were met before, wherever they now stand."""
        done = 0
        for found in re.finditer(_WORD_START, text) if self._lengths else ():
            if (at := found.start()) >= done and (
                lengths := self._lengths.get(text[at : at + _HEAD])
            ):
                for end in sorted((at + each for each in lengths), reverse=True):
                    if text[at:end] in self._placeholders and not text[end : end + 1].isalnum():
                        yield Span(at, done := min(end, len(text)))
                        break

    def restore(self, text: str, in_json: bool = False) -> str:
        def real(found: re.Match[str]) -> str:
            value = self.values.get(found[0], found[0])
            return json.dumps(value, ensure_ascii=False)[1:-1] if in_json else value

        return re.sub(PLACEHOLDER, real, text) if self.values else text

    def values_for(self, script: str) -> dict[str, str]:
        """By placeholder. A key that starts with a quote gives the spelling between such quotes."""
        names = dict.fromkeys(each[0] for each in placeholders_in(script))
        found = {name: self.values[name] for name in names if self.values.get(name, name) != name}
        quoted = (quote + name for name in [*found] for quote in "\"'")
        return found | {key: self._quoted[key] for key in quoted if key in self._quoted}

    def unknown_in(self, text: str) -> list[str]:
        return [*dict.fromkeys(x[0] for x in placeholders_in(text) if x[0] not in self.values)]

    @cached_property
    def _key(self) -> bytes:
        """The machine's own. If it cannot be kept, placeholders are the same for one session."""
        path, key = data_folder() / "redaction.key", os.urandom(_KEY_SIZE)
        with suppress(OSError):
            if not path.exists():
                make_private_folder(path.parent)
                with suppress(FileExistsError):  # another run was first
                    write_whole(path, key, 0o600, is_new=True)
            if len(kept := path.read_bytes()) == _KEY_SIZE:
                return kept
        return key
