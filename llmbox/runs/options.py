"""All that the person chooses. The flags and the Python API's keywords are both parsed here."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from llmbox.capabilities.protocol import Flag
from llmbox.config import settings
from llmbox.config.keywords import checked, listed
from llmbox.config.options import (
    EffectOptions,
    HistoryOptions,
    Limits,
    LoopOptions,
    ModelChoice,
    Redaction,
)
from llmbox.errors import UsageError
from llmbox.runs.grants import OPTIONS, Grants

GROUPS: tuple[Any, ...] = (
    ModelChoice,
    LoopOptions,
    Limits,
    EffectOptions,
    HistoryOptions,
    Redaction,
)
KEYWORDS = ["profile", *OPTIONS, *(field.name for group in GROUPS for field in fields(group))]

_NOT_IN_PROFILES = {
    "profile",
    "api_key",
    *(k for k, x in OPTIONS.items() if not isinstance(x.form, Flag)),
}


@dataclass(frozen=True)
class Options:
    grants: Grants
    choice: ModelChoice
    loop: LoopOptions
    limits: Limits
    effects: EffectOptions
    past: HistoryOptions
    redaction: Redaction

    @classmethod
    def parse(cls, keywords: Mapping[str, Any]) -> Self:
        """A profile's lists are added to, and its other values replaced."""
        profile: dict[str, Any] = {}
        if (name := checked("profile", keywords.get("profile"), str | None)) is not None:
            profile = cls._profile(name)
            keywords = {key: value for key, value in keywords.items() if value is not None}
        merged = profile | dict(keywords)
        merged["redact"] = _redaction(
            *(x.get("redact") for x in (settings.load(), profile, keywords))
        )
        grants = _grants(merged)
        if in_both := OPTIONS.keys() & profile.keys() & keywords.keys():
            grants = grants.after(_grants(profile), in_both)
        return cls(grants, *(settings.options(each, part_for(each, merged)) for each in GROUPS))

    @classmethod
    def _profile(cls, name: str) -> dict[str, Any]:
        profiles = settings.load().get("profiles", {})
        if name not in profiles:
            known = f"only {', '.join(profiles)}" if profiles else "nor any other"
            raise settings.problem(f"there is no [profiles.{name}], {known}.")
        known_keys = [each for each in KEYWORDS if each not in _NOT_IN_PROFILES]
        try:
            for key in profiles[name].keys() - known_keys:
                raise UsageError(f"unknown key {key}. There can be: {', '.join(known_keys)}.")
            cls.parse(profiles[name])
        except UsageError as error:
            raise settings.problem(f"[profiles.{name}]: {error}") from error
        return dict(profiles[name])


def _redaction(*layers: Any) -> bool | tuple[str, ...]:
    """Each list adds to those before it, and False turns them off."""
    chosen: bool | tuple[str, ...] = ()
    for layer in layers:
        if isinstance(layer, bool):
            chosen = (chosen or ()) if layer else False
        elif layer is not None:
            earlier = () if isinstance(chosen, bool) else chosen
            chosen = (*earlier, *listed("redact", layer, (str,)))
    return chosen


def _grants(keywords: Mapping[str, Any]) -> Grants:
    return Grants.parse({name: keywords[name] for name in OPTIONS if name in keywords})


def part_for(group: Any, keywords: Mapping[str, Any]) -> dict[str, Any]:
    given = (field for field in fields(group) if field.name in keywords)
    return {each.name: checked(each.name, keywords[each.name], each.type) for each in given}
