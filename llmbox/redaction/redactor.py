"""The one door by which text leaves for a model, the history or a report."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from itertools import accumulate, chain, pairwise
from typing import Any, TypeVar
from urllib.parse import unquote

from llmbox.config.options import Redaction
from llmbox.config.variables import is_distinctive
from llmbox.redaction import credentials, keys, personal, private_keys
from llmbox.redaction.masking import Mask
from llmbox.redaction.plain import COLOURS, COLOURS_AND_ESCAPES, Plain
from llmbox.redaction.spans import Span, lower, merged, places
from llmbox.redaction.spellings import Spellings
from llmbox.redaction.vault import PREFIX, Vault, placeholders_in

T = TypeVar("T")

_CREDENTIAL_NAME = (
    r"(?i)KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH(?!OR\b|OR_)|COOKIE|BEARER|JWT|_(PWD?|PAT)$"
)
_URL_PASSWORD = r"://[^/:@\s]*:([^/\s]+)@"


class Redactor:
    """That of one run. `mask` is for the person's own view, and calling it for all others."""

    def __init__(self, options: Redaction, vault: Vault, own_keys: Iterable[str] = ()) -> None:
        self.vault, self._options = vault, options
        self.mask = Mask({})
        self.sent: set[str] = set()  # the placeholders that a model was given
        self._withheld = Mask({})
        self._own_keys = [each for each in own_keys if is_distinctive(each)]
        self._granted: dict[str, Spellings] = {}

    def withhold(self, replacements: Mapping[str, str]) -> None:
        """Values that nobody is shown and that are never restored, with what to show for each."""
        self._withheld.add(replacements)
        self.mask.add(replacements)

    def consider(self, name: str, value: str, is_masked: bool = False) -> None:
        """A value given to scripts, which is redacted if it is a credential or a webhook's address.

        With `is_masked`, a credential is kept out of the person's own view too.
        """
        if not self._options.is_on:
            return
        value, shown = value.strip(), {}
        if (
            re.search(_CREDENTIAL_NAME, name)
            and is_distinctive(value)
            and keys.is_credential("sure", value)
        ):
            shown[value] = f"[{name} masked]"
        passwords = [x for x in re.findall(_URL_PASSWORD, value) if keys.is_credential("sure", x)]
        for password in filter(is_distinctive, chain(passwords, map(unquote, passwords))):
            shown[password] = "[password masked]"
        hook = (
            re.fullmatch(r"https?://[^/]+/(.+)", value)
            if "hook" in f"{name}{value}".lower()
            else None
        )
        for each in [*shown, *([value, *filter(is_distinctive, [hook[1]])] if hook else [])]:
            self._granted[each] = Spellings(each)
        if is_masked:
            self.mask.add(shown | {f":{each}@": ":[password masked]@" for each in passwords})

    def __call__(self, text: str) -> str:
        return self.pieces([text])[0]

    def send(self, text: str) -> str:
        """For a model: the receipt counts what it was not shown."""
        text, values = self(text), self.vault.values
        self.sent.update(x[0] for x in placeholders_in(text) if values.get(x[0], x[0]) != x[0])
        return text

    def take_as_data(self, text: str) -> None:
        """A word in people's files that only looks like a placeholder stands for itself."""
        self.vault.values.update((name, name) for name in self.vault.unknown_in(text))

    def pieces(self, pieces: Sequence[str]) -> list[str]:
        """They are read as one text, and a value that spans two is redacted in both."""
        pieces = self._withheld.pieces(pieces)
        text = "".join(pieces)
        spans = [*self._find(text)]
        redacted, at = [], 0
        for start, end in pairwise([0, *accumulate(map(len, pieces))]):
            parts, done = [], start
            while at < len(spans) and (span := spans[at]).start < end:
                part = span if start <= span.start and span.end <= end else None
                part = part or Span(max(start, span.start), min(end, span.end), span.kind)
                parts += [text[done : part.start], self._placeholder(text, part)]
                done = part.end
                if span.end > end:
                    break
                at += 1
            redacted.append("".join([*parts, text[done:end]]))
        return redacted

    def without_own_keys(self, text: str) -> str:
        """For a provider's error, which may repeat the key that it was sent."""
        for key in self._own_keys:
            text = text.replace(key, "[key masked]")
        return text

    def hides_column(self, name: str) -> bool:
        return self._options.is_on and keys.telling(name) not in (None, "query")

    def within(self, value: T) -> T:
        """Every text in it, through dataclasses, tuples, lists and dicts."""
        return _mapped(value, self)  # type: ignore[no-any-return]

    def restored_within(self, value: T) -> T:
        """For the person's own view."""
        return _mapped(value, lambda text: self.mask(self.vault.restore(text)))  # type: ignore[no-any-return]

    def _find(self, text: str) -> Iterator[Span]:
        found = [Span(*each) for each in places(text, self._own_keys)]
        if self._options.is_on:
            found += (Span(*x.span()) for each in self._granted.values() for x in each.find(text))
            plain, escaped = Plain(text, COLOURS_AND_ESCAPES), Plain(text, COLOURS)
            found += map(plain.in_original, self._by_rules(plain.text))
            if escaped.text != plain.text:  # an escape may also be part of a password
                found += map(
                    escaped.in_original, credentials.find(escaped.text, lower(escaped.text))
                )
            for span in (each for each in merged(found) if each.kind == "secret"):
                if not re.match(PREFIX, text[span.start : span.start + 8]):
                    self._placeholder(text, span)  # so that it is known in the rest of this text
                for line in private_keys.lines_of(text[span.start : span.end]):
                    self.vault.placeholder(line, "secret")
            found += self.vault.credentials_in(text)
        return _around_placeholders(text, merged(found))

    def _by_rules(self, text: str) -> Iterator[Span]:
        for kind, rule in (personal.BY_DEFAULT | personal.ON_REQUEST).items():
            if kind in personal.BY_DEFAULT or kind in self._options.kinds:
                yield from rule(text)
        lowered = lower(text)
        yield from credentials.find(text, lowered)
        yield from self.vault.tables.find(text, lowered)
        for pattern in self._options.patterns:
            yield from (Span(*x.span(), "custom") for x in pattern.finditer(text) if x[0])

    def _placeholder(self, text: str, span: Span) -> str:
        if not (spelled := text[span.start : span.end]).strip():
            return spelled
        name = self.vault.placeholder(span.value or spelled, span.kind)
        if "\\" in spelled and span.start and (quote := text[span.start - 1]) in "\"'":
            self.vault.note_spelling(name, quote, spelled)
        return name


def _around_placeholders(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    """Text may pass twice, so what is already a placeholder, or the start of one, is left alone."""
    standing = [each.span() for each in placeholders_in(text)][::-1]
    for span in spans:
        while standing and standing[-1][1] <= span.start:
            standing.pop()
        overlaps = standing and standing[-1][0] < span.end
        if not (overlaps or re.fullmatch(rf"{PREFIX}[0-9a-f]*", text[span.start : span.end])):
            yield span


def _mapped(value: Any, change: Any) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, tuple | list):
        return type(value)(_mapped(each, change) for each in value)
    if isinstance(value, dict):
        return {key: _mapped(each, change) for key, each in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{x.name: _mapped(getattr(value, x.name), change) for x in fields(value)}
        )
    return value
