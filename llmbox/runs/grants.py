"""What the person granted: a parsed grant for each capability in the registry."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

from llmbox.capabilities.protocol import Flag, Grant, Keyword
from llmbox.capabilities.registry import GRANTS
from llmbox.config.keywords import checked, listed
from llmbox.errors import KeywordError, UsageError


class Option(NamedTuple):
    grant: type[Grant]
    default: Any
    form: Flag | Keyword


OPTIONS = {
    field.name: Option(grant, field.default, field.type.__metadata__[0])  # type: ignore[union-attr]
    for grant in GRANTS
    for field in fields(grant)  # type: ignore[arg-type]
}
PARTS = [part for grant in GRANTS for part in grant.TRAITS.parts]


def hints(better: Mapping[str, str]) -> dict[str, str]:
    """For each global that may be missing."""
    usual = {name: how for grant in GRANTS for name, how in grant.TRAITS.hints.items()}
    pairs = (usual | dict(better)).items()
    return {
        name: f"`{name}` was not granted; the user can allow it with {how}." for name, how in pairs
    }


@dataclass(frozen=True)
class Grants:
    each: tuple[Grant, ...]

    @classmethod
    def parse(cls, keywords: Mapping[str, Any]) -> Self:
        parsed = {name: _parse(name, value) for name, value in keywords.items()}
        return cls(tuple(grant() for grant in GRANTS)).changed(**parsed)

    def __getitem__(self, keyword: str) -> Any:
        return getattr(self.each[GRANTS.index(OPTIONS[keyword].grant)], keyword)

    def changed(self, **parsed: Any) -> Self:
        def change(grant: Any) -> Any:
            own = {k: value for k, value in parsed.items() if OPTIONS[k].grant is type(grant)}
            return replace(grant, **own) if own else grant

        return type(self)(tuple(map(change, self.each)))

    def after(self, profile: Self, keywords: Iterable[str]) -> Self:
        """With the profile's own items first, in each list that those keywords name."""
        lists = (name for name in keywords if isinstance(self[name], tuple))
        return self.changed(**{name: (*profile[name], *self[name]) for name in lists})

    def with_flags(self, words: Sequence[str]) -> Self:
        """More grants, as on a command line. The first may do without its dashes."""
        known = {
            x.form.name.split("/")[0]: k for k, x in OPTIONS.items() if isinstance(x.form, Flag)
        }
        grants, rest = self, iter([f"--{words[0].removeprefix('--')}", *words[1:]])
        for word in rest:
            flag, _, attached = word.partition("=")
            if flag not in known:
                raise UsageError(f"{flag} is not a grant. There are: {', '.join(known)}.")
            keyword = known[flag]
            form = OPTIONS[keyword].form
            assert isinstance(form, Flag)
            if not (value := attached or next(rest, "") if form.metavar else True):
                raise UsageError(f"{flag} needs a value: {form.metavar}")
            if form.metavar and form.repeats:
                grants = grants.changed(**{keyword: (*grants[keyword], *_parse(keyword, [value]))})
            else:
                grants = grants.changed(**{keyword: _parse(keyword, value)})
        return grants

    def for_subagent(self, parts: frozenset[str], effects: bool) -> Self:
        return type(self)(tuple(each.for_subagent(parts, effects) for each in self.each))

    def describe(self) -> list[tuple[str, str]]:
        return [row for each in self.each for row in each.describe().items() if row[1]]


def flags(grants: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """The command line that gives them."""
    for name, value in (item for grant in grants for item in grant.items()):
        _, default, form = OPTIONS[name]
        if isinstance(form, Flag) and value != default:
            if not form.repeats:
                yield from (form.name, str(value))
            elif form.metavar:
                yield from (word for each in value for word in (form.name, str(each)))
            else:
                yield form.name.split("/")[not value]


def _parse(keyword: str, value: Any) -> Any:
    _, default, form = OPTIONS[keyword]
    if isinstance(form, Keyword):
        try:
            return default if value is None else form.parse(value)
        except TypeError as error:
            raise KeywordError(keyword, str(error), value) from None
    if not form.metavar:
        return checked(keyword, value, bool)
    if form.takes_true and isinstance(value, bool):
        return value or None
    if not form.repeats:
        path = checked(keyword, value, str | os.PathLike[str] | None)
        return None if path is None else form.parse(path)
    if form.parse_pair and isinstance(value, Mapping):
        names = listed(keyword, [*value], (str,))
        return tuple(form.parse_pair(name, value[name]) for name in names)
    kinds = (str, os.PathLike) if form.takes_paths else (str,)
    return tuple(map(form.parse, listed(keyword, value, kinds)))
