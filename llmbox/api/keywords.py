"""The keywords, for type checkers. A test holds them to the registry and the option classes."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import IO, Any, TypedDict

from llmbox.agent.events import Event
from llmbox.effects.receipt import Effect


class RunKeywords(TypedDict, total=False):
    mounts: Sequence[str | os.PathLike[str]]
    hide: Sequence[str]
    reveal: Sequence[str]
    stdin: str | bytes | IO[bytes] | None
    http: bool
    allow_hosts: Sequence[str]
    secrets: Sequence[str] | Mapping[str, str]
    env: Sequence[str] | Mapping[str, str]
    mcp: Sequence[str]
    exec: Sequence[str]
    lsp: Sequence[str]
    agents: bool
    skills: bool
    functions: Mapping[str, Callable[..., Any]] | None
    args: Mapping[str, object] | Sequence[str]
    exit_status: bool
    state: str | os.PathLike[str] | None
    out: str | os.PathLike[str] | bool | None
    profile: str | None
    timeout: float
    max_memory: int
    dry_run: bool
    plan: bool
    history: bool
    redact: Sequence[str] | bool
    report: str | os.PathLike[str] | None
    api_key: str | None
    approve: Callable[[Effect], bool | Awaitable[bool]] | None
    on_event: Callable[[Event], object] | None


class QuestionKeywords(TypedDict, total=False):
    """What can differ between the questions of one session."""

    max_rounds: int
    max_output: int
    max_cost: float | None
    max_tokens: int | None
    preview: bool
    system: str | None
    schema: str | os.PathLike[str] | Mapping[str, Any] | None
    save: str | os.PathLike[str] | None
    report: str | os.PathLike[str] | None
    images: Sequence[str | os.PathLike[str]]


class AskKeywords(RunKeywords, QuestionKeywords, total=False):
    provider: str | None
    model: str | None
    base_url: str | None
    key_variable: str | None
    tools: bool | None
    continue_last: bool
    resume: str | None


def require_known(given: Mapping[str, object], keywords: Any) -> None:
    for name in given.keys() - keywords.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {name!r}")
