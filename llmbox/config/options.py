"""What the person chooses for a run, apart from its grants."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from llmbox.errors import UsageError

Mode = Literal["go", "confirm", "dry run", "plan", "no effects"]

ON_STDOUT = ("csv", "tsv", "ndjson", "jsonl")  # what --out takes in place of a file
_REDACTED = ("ip", "phone", "secret", "email", "card", "iban")  # all but two are the default


@dataclass(frozen=True)
class Limits:
    """The bounds on one script."""

    timeout: float = 120
    max_memory: int = 2048

    def __post_init__(self) -> None:
        if not 0 < self.timeout < math.inf:
            raise UsageError(f"--timeout must be a number of seconds above 0, not {self.timeout:g}")
        _require_at_least(32, "--max-memory", self.max_memory)


@dataclass(frozen=True)
class ModelChoice:
    """None leaves the choice to LLMBOX_PROVIDER, LLMBOX_MODEL, the settings, and then defaults."""

    provider: str | None = None
    model: str | None = None
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    tools: bool | None = None
    key_variable: str | None = None  # holds the key, in place of the provider's usual variable


@dataclass(frozen=True)
class LoopOptions:
    max_rounds: int = 10
    max_output: int = 16000
    preview: bool = True
    system: str | None = None
    schema: str | os.PathLike[str] | Mapping[str, Any] | None = None
    save: str | os.PathLike[str] | None = None
    max_cost: float | None = None
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        _require_at_least(1, "--max-rounds", self.max_rounds)
        _require_at_least(100, "--max-output", self.max_output)
        for flag, limit in (("--max-cost", self.max_cost), ("--max-tokens", self.max_tokens)):
            if limit is not None and not limit > 0:
                raise UsageError(f"{flag} must be above 0, not {limit:g}")


@dataclass(frozen=True)
class EffectOptions:
    dry_run: bool = False
    confirm: bool = False
    plan: bool = False

    def __post_init__(self) -> None:
        if self.dry_run and self.confirm:
            raise UsageError("--dry-run does nothing that --confirm could ask about. Give one.")

    @property
    def mode(self) -> Mode:
        if self.plan:
            return "plan"
        return "dry run" if self.dry_run else "confirm" if self.confirm else "go"


@dataclass(frozen=True)
class HistoryOptions:
    history: bool = True
    continue_last: bool = False
    resume: str | None = None
    report: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if self.continue_last and self.resume is not None:
            raise UsageError("Give either --continue or --resume, not both.")


@dataclass(frozen=True)
class Redaction:
    """`redact` is False, or what to mask besides the default: kinds, and patterns as /REGEX/."""

    redact: bool | tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for each in self._extras:
            if not (each in _REDACTED or _is_pattern(each)):
                raise UsageError(f"--redact takes ip, phone or /REGEX/, not {each!r}")
        try:
            _ = self.patterns
        except re.error as error:
            raise UsageError(
                f"--redact /{error.pattern!s}/ is not a valid pattern: {error}"
            ) from None

    @property
    def is_on(self) -> bool:
        return self.redact is not False

    @property
    def kinds(self) -> list[str]:
        return [each for each in self._extras if each in _REDACTED]

    @property
    def patterns(self) -> list[re.Pattern[str]]:
        found = filter(None, map(_is_pattern, self._extras))
        return [re.compile(x[1], re.MULTILINE | (re.IGNORECASE if x[2] else 0)) for x in found]

    @property
    def _extras(self) -> Sequence[str]:
        return () if isinstance(self.redact, bool) else self.redact


def _is_pattern(text: str) -> re.Match[str] | None:
    return re.fullmatch(r"/(.+)/(i?)", text, re.DOTALL)


def _require_at_least(minimum: int, flag: str, value: int) -> None:
    if value < minimum:
        raise UsageError(f"{flag} must be at least {minimum}, not {value}")
