import asyncio
import os
import warnings
import weakref
from collections.abc import AsyncGenerator, Callable, Coroutine, Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Any, Self, TypeVar, Unpack

from llmbox.agent.events import Event
from llmbox.api.keywords import AskKeywords, QuestionKeywords, RunKeywords, require_known
from llmbox.api.loop_thread import LoopThread, ended, on_callers_thread
from llmbox.api.results import AskResult, Receipt, RunResult
from llmbox.config.keywords import checked, listed
from llmbox.config.options import ON_STDOUT, HistoryOptions, LoopOptions
from llmbox.effects.receipt import Effect
from llmbox.errors import KeywordError, ScriptError, UsageError
from llmbox.history.record import revive
from llmbox.outcomes import Data
from llmbox.providers import images
from llmbox.runs import session
from llmbox.runs.options import Options, part_for
from llmbox.runs.question import Question
from llmbox.runs.run import Run
from llmbox.sandbox.transcript import Transcript
from llmbox.system import callbacks
from llmbox.system.threads import in_thread

T = TypeVar("T")


class Session:
    """One conversation, with its grants and servers. Close it, or use it in a `with` block.

    Questions take turns, and scripts given to `run` do not wait for each other.
    """

    def __init__(self, **options: Unpack[AskKeywords]) -> None:
        require_known(options, AskKeywords)
        self._approve, self._on_event = (_callback(options, n) for n in ("approve", "on_event"))
        self._images = _images(options)  # for the first question
        confirm = bool(self._approve) and not options.get("dry_run")
        self._core = session.Session(
            Options.parse({**options, **({"confirm": True} if confirm else {})})
        )
        if self._core.options.effects.confirm and not self._approve:
            raise UsageError("The profile has confirm = true, which in Python needs approve=.")
        if (out := self._core.options.grants["out"]) in ON_STDOUT:
            raise UsageError(
                f"out={out!r} is for the command line. Give a path, or True for .rows."
            )
        self._turn = asyncio.Lock()
        self._problems: list[str] = []
        self._asks_once = False
        self._thread = LoopThread(self._core.aclose)
        self._stop = weakref.finalize(self, self._thread.stop)

    def ask(self, prompt: str, **options: Unpack[QuestionKeywords]) -> AskResult:
        """Have the model answer, with scripts that hold only what the session was granted."""
        return self._wait(self._ask(prompt, options))

    async def ask_async(self, prompt: str, **options: Unpack[QuestionKeywords]) -> AskResult:
        """`ask`, as a coroutine. Cancelling it kills any script that is running."""
        return await self._wait_async(self._ask(prompt, options))

    def run(self, script: str) -> RunResult:
        """Run JavaScript in the sandbox, with no model. Raises ScriptError if it fails."""
        return self._wait(self._run(script))

    async def run_async(self, script: str) -> RunResult:
        return await self._wait_async(self._run(script))

    def close(self) -> None:
        """Ends whatever is still running. It can be called again."""
        self._stop()
        if not self._thread.is_current:
            self._thread.stop().result()
            self._warn()

    async def aclose(self) -> None:
        self._stop()
        await ended(self._thread.stop())
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        self._require_open(work)
        try:
            return self._thread.wait(work)
        finally:
            self._warn()

    async def _wait_async(self, work: Coroutine[Any, Any, T]) -> T:
        self._require_open(work)
        try:
            return await self._thread.wait_async(work)
        finally:
            self._warn()

    def _require_open(self, work: Coroutine[Any, Any, Any]) -> None:
        if not self._stop.alive:
            work.close()
            raise UsageError("This session is closed. Make another.")

    def _warn(self) -> None:
        for problems in (self._problems, self._core.problems):
            while problems:
                warnings.warn(problems.pop(0), RuntimeWarning, stacklevel=1)

    async def _ask(self, prompt: str, given: Mapping[str, Any]) -> AskResult:
        require_known(given, QuestionKeywords)
        loop = replace(self._core.options.loop, **part_for(LoopOptions, given))
        past = replace(self._core.options.past, **part_for(HistoryOptions, given))
        async with self._turn:
            question = Question(checked("prompt", prompt, str), [*self._images, *_images(given)])
            self._images = []
            options = replace(self._core.options, loop=loop, past=past)
            run, rows = await self._follow(options, lambda run: run.ask(question))
        if loop.save:
            run.save(loop.save)
        done = run.result
        receipt = revive(Receipt, done.receipt)
        evidence = tuple(each.evidence for each in done.citations)
        return AskResult(
            done.answer or "",
            done.rounds,
            done.usage,
            receipt,
            done.id,
            evidence,
            rows,
            done.untraced,
        )

    async def _run(self, script: str) -> RunResult:
        script = checked("script", script, str)
        printed = Transcript(self._core.options.limits.max_memory)
        try:
            run, rows = await self._follow(
                self._core.options, lambda run: run.run(script, printed, is_data=True)
            )
        except ScriptError as error:
            error.output = printed.text()
            raise
        receipt = revive(Receipt, run.record.receipt)
        return RunResult(*printed.texts(), receipt, run.record.id, run.exit_status, rows)

    async def _follow(
        self, options: Options, work: Callable[[Run], AsyncGenerator[Event, None]]
    ) -> tuple[Run, list[dict[str, Any]] | None]:
        person, rows = _Approver(self._approve), None
        run = self._core.begin(person, options, self._asks_once)
        try:
            async with run, aclosing(work(run)) as events:
                async for event in events:
                    if isinstance(event, Data):
                        rows = await in_thread(event.rows)
                    elif self._on_event:
                        await on_callers_thread(self._on_event, event)
        except asyncio.CancelledError:
            if person.failure:
                raise person.failure from None
            raise
        finally:
            self._problems += run.problems
        return run, rows


class _Approver:
    """An exception in `approve` is the program's own, so it ends the run and is raised there."""

    def __init__(self, approve: Callable[[Effect], Any] | None) -> None:
        self._approve = approve
        self._run = asyncio.current_task()
        self.failure: Exception | None = None

    def tell(self, news: str) -> None:
        pass

    def show_skipped(self, effect: Effect) -> None:
        pass

    async def trusts(self, host: str, url: str) -> bool:
        return True

    async def approves(self, effect: Effect, area: str | None) -> bool:
        assert self._approve and self._run
        call = callbacks.call if callbacks.callers_loop.get() else on_callers_thread
        try:
            return not self.failure and bool(await call(self._approve, effect))
        except Exception as error:
            self.failure = error
            self._run.cancel()
            return False


def ask(prompt: str, **options: Unpack[AskKeywords]) -> AskResult:
    """Have a model answer the prompt, with scripts that hold only what the keywords grant."""
    with _for_one_run(options) as once:
        return once.ask(prompt)


async def ask_async(prompt: str, **options: Unpack[AskKeywords]) -> AskResult:
    """`ask`, as a coroutine. Cancelling it kills any script that is running."""
    async with await callbacks.call(_for_one_run, options) as once:
        result: AskResult = await once.ask_async(prompt)
        return result


def run(script: str, **options: Unpack[RunKeywords]) -> RunResult:
    """Run JavaScript in the sandbox, with no model. Raises ScriptError if it fails."""
    require_known(options, RunKeywords)
    with _for_one_run(options) as once:
        return once.run(script)


def _for_one_run(options: Mapping[str, Any]) -> Session:
    once = Session(**options)
    once._asks_once = True
    return once


def _callback(options: Mapping[str, Any], keyword: str) -> Callable[..., Any] | None:
    given = options.get(keyword)
    if given is None or callable(given):
        return given
    raise KeywordError(keyword, "a function", given)


def _images(options: Mapping[str, Any]) -> list[images.Image]:
    return [*map(images.load, listed("images", options.get("images", ()), (str, os.PathLike)))]
