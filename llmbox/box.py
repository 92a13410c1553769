"""Assembly: one run, from options to a stored record. The command line and the API both use it."""

import os
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from llmbox.agent.clipping import Clipper
from llmbox.agent.events import Answer, Event, Script
from llmbox.capabilities.gate import Gate, Person
from llmbox.capabilities.ledger import Ledger
from llmbox.errors import Error, ScriptError, UsageError
from llmbox.granted import HINTS, Granted
from llmbox.history import store
from llmbox.history.run import Run
from llmbox.options import Conduct, Grants, Limits, LoopOptions, Resumption
from llmbox.providers.protocol import Usage
from llmbox.records import Round
from llmbox.sandbox.sandbox import Failure, Output, Sandbox

if TYPE_CHECKING:
    from llmbox.agent.conversation import Conversation
    from llmbox.agent.prompt import Wording
    from llmbox.providers.model import Model
    from llmbox.saving import Job


def earlier_run(resumption: Resumption) -> Run | None:
    if resumption.resume is None:
        return store.latest_conversation(os.getcwd()) if resumption.continue_last else None
    run = store.load(resumption.resume)
    if not run.messages:
        raise UsageError(f"Run {run.id} had no model, so it has no conversation to resume.")
    return run


class Box:
    """Enter it, then `ask` or `run` once. `record` is up to date at every event, and afterwards."""

    def __init__(
        self,
        grants: Grants,
        limits: Limits,
        conduct: Conduct,
        person: Person | None = None,
        stdin: int | None = None,
    ) -> None:
        self.record = Run()
        self.job: Job | None = None  # the last script that succeeded
        self.history_problem: str | None = None
        self._limits, self._conduct = limits, conduct
        self._gate = Gate(ledger := Ledger(), conduct.mode, person)
        journal_name = f"{self.record.started:017.6f}-{self.record.id}"
        self._granted = Granted(grants, self._gate, journal_name, stdin)
        self.sandbox = Sandbox(self._granted.all, limits, HINTS, ledger.mask, ledger.denied)
        self._conversation: Conversation | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            await self.sandbox.aclose()
            await self._granted.aclose()
        finally:
            if error is not None:
                known = isinstance(error, Error | OSError)
                self._update(answer=None, error=str(error) if known else "Interrupted.")
            if self.record.rounds or self._conversation:
                self._store()

    async def run(self, script: str) -> AsyncGenerator[Event, None]:
        """With no model. The events carry all the output; the record, only its head and tail."""
        clipper, failure = Clipper(LoopOptions.max_output), None
        try:
            async with aclosing(self.sandbox.run(script)) as events:
                async for event in events:
                    if isinstance(event, Failure):
                        failure = event.message
                        raise ScriptError(failure)
                    if isinstance(event, Output):
                        clipper.add(event.text)
                    yield event
        finally:
            output = clipper.head + clipper.rest()
            self._update(rounds=(Round(script, output, failure),), answer=output)

    def system_prompt(self, small: bool, options: LoopOptions) -> str:
        return self._wording(small, options).system()

    async def ask(
        self, question: str, model: "Model", options: LoopOptions, earlier: Run | None = None
    ) -> AsyncGenerator[Event, None]:
        from llmbox import saving
        from llmbox.agent.conversation import Conversation
        from llmbox.agent.loop import Agent

        if not question.strip():
            raise UsageError('The prompt is empty. Try: llmbox "what is in here?" --mount .')
        if options.save:
            saving.check_destination(options.save)
        self.sandbox.warm()
        wording, mask = self._wording(model.row.small, options), self._gate.ledger.mask
        self._conversation = conversation = Conversation(model, wording)
        setting = (model.endpoint.provider, model.endpoint.model, conversation.system)
        if earlier:
            unchanged = (earlier.provider, earlier.model, earlier.system) == setting
            conversation.resume(earlier.messages, unchanged)
        question = mask(question)
        self._update(prompt=question, provider=setting[0], model=setting[1], system=setting[2])
        agent = Agent(conversation, self.sandbox, options, self._gate.take_recent)
        preview = await self._granted.preview(question) if options.preview else ""
        async with aclosing(agent.ask(question, preview)) as events:
            async for event in events:
                self._follow(event, wording.schema is not None)
                yield event

    def save_job(self, file: str | os.PathLike[str]) -> str:
        """Returns what to tell the person."""
        from llmbox import saving

        if self.job is None:
            return "No script succeeded, so nothing was saved."
        saved = f"Saved {saving.save(self.job, file)}; the command that runs it is at its top."
        is_last = self.job.script == self.record.rounds[-1].script
        return saved if is_last else f"{saved} The last script failed, so this is an earlier one."

    def _wording(self, small: bool, options: LoopOptions) -> "Wording":
        from llmbox.agent.prompt import Wording

        return Wording(self._granted.all, small, options, self._conduct.mode)

    def _follow(self, event: Event, has_schema: bool) -> None:
        match event:
            case Usage():
                self._update(usage=self.record.usage + event)
            case Script():
                self._granted.forget_use()
            case Round():
                self._update(rounds=(*self.record.rounds, event))
                self.job = self._job(event.script) if event.error is None else self.job
                self._store()
            case Answer(text):
                self._update(answer=text, answer_is_json=has_schema)

    def _job(self, script: str) -> "Job":
        from llmbox.saving import Job

        flags, folder, reads_stdin = self._granted.flags_used()
        if self._limits.timeout != Limits.timeout:
            flags += ["--timeout", f"{self._limits.timeout:g}"]
        if self._limits.max_memory != Limits.max_memory:
            flags += ["--max-memory", str(self._limits.max_memory)]
        return Job(self.record.prompt or "", script, flags, folder, reads_stdin)

    def _update(self, **changes: Any) -> None:
        self.record = replace(self.record, **changes)

    def _store(self) -> None:
        messages = tuple(self._conversation.messages) if self._conversation else ()
        self._update(receipt=self._gate.ledger.receipt(), messages=messages)
        if self.history_problem is None:
            try:
                store.save(self.record, self._conduct.history)
            except store.StoreError as error:
                self.history_problem = f"This run was not recorded. {error}"
