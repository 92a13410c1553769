"""The Python API. Its keywords mirror the flags."""

import asyncio
import os
from collections.abc import Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import dataclass, fields
from typing import Any, TypedDict, TypeVar, Unpack

from llmbox.agent.events import Answer, Round
from llmbox.box import Box
from llmbox.errors import ScriptError
from llmbox.options import Grants, Limits, LoopOptions, ModelChoice
from llmbox.providers.protocol import Usage
from llmbox.sandbox.sandbox import Failure, Output

T = TypeVar("T")


class _RunKeywords(TypedDict, total=False):
    mounts: Sequence[str | os.PathLike[str]]
    hide: Sequence[str]
    reveal: Sequence[str]
    http: bool
    allow_hosts: Sequence[str]
    env: Sequence[str]
    secrets: Sequence[str]
    timeout: float
    max_memory: int


class _AskKeywords(_RunKeywords, total=False):
    provider: str | None
    model: str | None
    base_url: str | None
    max_rounds: int
    max_output: int
    preview: bool


@dataclass(frozen=True)
class AskResult:
    answer: str
    rounds: tuple[Round, ...]
    usage: Usage


@dataclass(frozen=True)
class RunResult:
    """`output` is everything that the script printed, in order; the others are its two streams."""

    output: str
    stdout: str
    stderr: str


def ask(prompt: str, **options: Unpack[_AskKeywords]) -> AskResult:
    """Have a model answer the prompt, with scripts that hold only what the keywords grant."""
    return _wait_for(ask_async(prompt, **options))


async def ask_async(prompt: str, **options: Unpack[_AskKeywords]) -> AskResult:
    """`ask`, as a coroutine. Cancelling it kills any script that is running."""
    grants, limits, choice, loop = _group(options, Grants, Limits, ModelChoice, LoopOptions)
    answer, rounds, usage = "", [], Usage()
    async with Box(grants, limits) as box, aclosing(box.ask(prompt, choice, loop)) as events:
        async for event in events:
            if isinstance(event, Round):
                rounds.append(event)
            elif isinstance(event, Usage):
                usage += event
            elif isinstance(event, Answer):
                answer = event.text
    return AskResult(answer, tuple(rounds), usage)


def run(script: str, **options: Unpack[_RunKeywords]) -> RunResult:
    """Run JavaScript in the sandbox, with no model. Raises ScriptError if it fails."""
    return _wait_for(_run(script, *_group(options, Grants, Limits)))


async def _run(script: str, grants: Grants, limits: Limits) -> RunResult:
    printed: list[Output] = []

    def text(*streams: str) -> str:
        return "".join(each.text for each in printed if each.stream in streams)

    async with Box(grants, limits) as box, aclosing(box.sandbox.run(script)) as events:
        async for event in events:
            if isinstance(event, Failure):
                raise ScriptError(event.message, text("stdout", "stderr"))
            if isinstance(event, Output):
                printed.append(event)
    return RunResult(text("stdout", "stderr"), text("stdout"), text("stderr"))


def _group(keywords: Mapping[str, Any], *groups: type[Any]) -> list[Any]:
    """Deal the keywords out among the option classes."""
    rest = dict(keywords)
    dealt = [{f.name: rest.pop(f.name) for f in fields(g) if f.name in rest} for g in groups]
    if rest:
        raise TypeError(f"unexpected keyword argument {next(iter(rest))!r}")
    return [group(**values) for group, values in zip(groups, dealt, strict=True)]


def _wait_for(work: Coroutine[Any, Any, T]) -> T:
    """On a loop and thread of its own, because the caller's may be running one, as notebooks do."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def finish() -> T:
        with asyncio.Runner(loop_factory=lambda: loop):
            return loop.run_until_complete(task)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(finish).result()
        except KeyboardInterrupt:
            with suppress(RuntimeError):  # it finished in the meantime
                loop.call_soon_threadsafe(task.cancel)
            raise
