"""What the person chooses for a run, apart from its grants."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from llmbox.errors import UsageError

Mode = Literal["go", "confirm", "dry run", "plan", "no effects"]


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


def _require_at_least(minimum: int, flag: str, value: int) -> None:
    if value < minimum:
        raise UsageError(f"{flag} must be at least {minimum}, not {value}")
