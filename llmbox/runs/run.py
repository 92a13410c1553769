"""One question, or one script with no model, from its grants to its stored record."""

import os
from collections.abc import AsyncGenerator, Callable
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol, Self

from llmbox.agent.events import Answer, Event, Script
from llmbox.capabilities.protocol import Delegate, Lifetime, Scope, Subagent
from llmbox.charts.host import Charts
from llmbox.config.options import LoopOptions
from llmbox.effects.gate import Gate, Person
from llmbox.effects.ledger import Ledger
from llmbox.errors import Error, NoAnswerError, ProviderError, ScriptError, UsageError
from llmbox.history.record import INTERRUPTED, Record
from llmbox.outcomes import Data, Round, Usage
from llmbox.providers.protocol import Prompt
from llmbox.providers.registry import own_keys
from llmbox.reader.client import Reader
from llmbox.redaction.redactor import Redactor
from llmbox.redaction.vault import Vault
from llmbox.runs import parameters
from llmbox.runs.assembly import Assembly
from llmbox.runs.grants import PARTS
from llmbox.runs.options import Options
from llmbox.runs.question import Question
from llmbox.runs.recording import Recorder
from llmbox.sandbox.rounds import play_for_model, play_for_person
from llmbox.sandbox.transcript import Transcript
from llmbox.system.wording import some

if TYPE_CHECKING:
    from llmbox.agent.conversation import Conversation
    from llmbox.providers.model import Model
    from llmbox.runs.reports.file import ReportFile
    from llmbox.runs.saving import Job

_SMALL_OUTPUT = 1200  # each token costs the local model time and memory
_NOT_RESTORED = (
    "The answer has {names} in place of a real value, since values are not kept between runs."
    " Ask the model to read it again."
)
EMPTY_PROMPT = 'The prompt is empty. Try: llmbox "what is in here?" --mount .'


class Setting(Protocol):
    """What a run takes from its session."""

    folder: str
    can_chart: bool
    lifetime: Lifetime
    vault: Vault
    problems: list[str]
    earlier: Record | None

    @property
    def model(self) -> "Model": ...

    def follow(self, record: Record) -> None: ...


class Run:
    """`record` is up to date at every event, and afterwards.

    With `is_last`, the session's jobs end with it, so that its receipt has all that they did.
    """

    def __init__(
        self, session: Setting, person: Person | None, options: Options, is_last: bool
    ) -> None:
        self._is_last, self._is_over = is_last, False
        self.options = options
        self.problems: list[str] = []  # that the person should know of, though the run went on
        self.assembly: Assembly
        self.redactor = Redactor(options.redaction, session.vault, own_keys(options.choice))
        self._session, self._lifetime, ledger = session, Lifetime(), Ledger(self.redactor)
        self._recorder = Recorder(session.folder, ledger, options.past.history, self._complain)
        self.gate = Gate(ledger, options.effects.mode, person, self._recorder.before_effect)
        self._job: Job | None = None  # the last script, if it succeeded
        self._charts = Charts(ledger.mask, lambda charts: self._recorder.update(charts=charts))
        self._report: ReportFile | None = None
        self.lost_report = False

    @property
    def record(self) -> Record:
        return self._recorder.record

    @property
    def result(self) -> Record:
        """The record for the person, with the real values in its answer and evidence."""
        record = self.record
        answer = record.answer and self.redactor.vault.restore(record.answer, record.answer_is_json)
        return replace(
            record, answer=answer, citations=self.redactor.restored_within(record.citations)
        )

    @property
    def cautions(self) -> list[str]:
        """About the grants, once they are open."""
        return self._scope.cautions

    async def __aenter__(self) -> Self:
        self._scope = self._new_scope(self.gate, self._delegate)
        self._scope.hints.update(self._session.earlier.hints if self._session.earlier else {})
        self._recorder.update(hints=self._scope.hints)
        try:
            self._report = self._check_report()
            charts = self._charts if self._session.can_chart else None
            self.assembly = await Assembly.open(
                self.options.grants, self.options.limits, self._scope, charts
            )
        except BaseException as error:
            await self.__aexit__(None, error, None)
            raise
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            async with AsyncExitStack() as closing:
                lifetimes = [self._session.lifetime] * self._is_last
                for each in (*lifetimes, self._lifetime, self._scope.own):
                    closing.push_async_callback(each.closing.aclose)
        finally:
            if error is not None:
                known = isinstance(error, Error | OSError)
                self._recorder.update(answer=None, error=str(error) if known else INTERRUPTED)
            await self._finish(error)

    async def _finish(self, error: BaseException | None) -> None:
        if isinstance(error, ProviderError):
            error.args = (self.redactor.without_own_keys(str(error)),)
        in_a_hurry = error is not None and not isinstance(error, Exception)
        try:
            await self._recorder.finish(self.gate.take_recent, in_a_hurry)
        finally:
            self._is_over = True
            self._session.follow(record := self.record)
            self._write_report()
        if isinstance(error, NoAnswerError | ProviderError):
            error.rounds, error.usage, error.id = record.rounds, record.usage, record.id

    async def run(
        self,
        script: str,
        whole: Transcript | None = None,
        for_model: bool = False,
        is_data: bool = False,
    ) -> AsyncGenerator[Event, None]:
        """With no model. The record keeps only the head and tail of the output."""
        parameters.require(script, self._scope.outcome.parameters)
        values = {} if for_model else parameters.restored_values(script, self.redactor.vault)
        self._recorder.script = script = parameters.without_values(script)
        played: list[Round] = []
        setting = (
            self.assembly.sandbox,
            self.redactor,
            script,
            self.options.loop.max_output,
            played.append,
        )
        try:
            if for_model:
                rounds = play_for_model(*setting)
            else:
                rounds = play_for_person(*setting, values, whole, is_data)
            async with aclosing(self._charts.among(rounds, for_model)) as events:
                async for event in events:
                    yield event
        finally:
            self._recorder.update(rounds=tuple(played), answer=played[0].output)
            if for_model:
                self.redactor.send(f"{played[0].output}\n{played[0].error}")  # for the receipt
        if (failure := played[0].error) is not None:
            raise ScriptError(failure)
        if data := await self._deliver("The script"):
            yield data
        self._commit()

    async def ask(self, question: Question) -> AsyncGenerator[Event, None]:
        from llmbox.agent.loop import Agent
        from llmbox.agent.restoring import Restorer
        from llmbox.agent.review import reviewed
        from llmbox.providers import image_limits
        from llmbox.runs import saving

        model, earlier, loop = self._session.model, self._session.earlier, self.options.loop
        image_limits.check(question.images, model.endpoint)  # before asking for a key or an extra
        model.require_usable()
        if not question.text.strip():
            raise UsageError(EMPTY_PROMPT)
        self._allow(model)
        if model.row.small and loop.max_output == LoopOptions.max_output:
            loop = replace(loop, max_output=_SMALL_OUTPUT)
        if loop.save:
            saving.check_destination(loop.save)
        self.assembly.sandbox.warm()
        self._recorder.conversation = conversation = await self._converse(question)
        self._recorder.update(
            prompt=conversation.question,
            provider=model.endpoint.provider,
            model=model.endpoint.model,
            continues=earlier.id if earlier else None,
            answer_is_json=loop.schema is not None,
        )
        agent = Agent(
            conversation,
            self.assembly.sandbox,
            loop,
            self.gate.take_recent,
            self.assembly.reminders,
        )
        work = reviewed(
            agent,
            self._scope.checkers,
            lambda: self._obstacle() if loop.save else None,
            lambda: self._scope.outcome.owes_rows,
        )
        restorer = Restorer(self.redactor, is_json=loop.schema is not None)
        async with aclosing(self._charts.among(work, for_model=True)) as events:
            async for event in events:
                await self._follow(event)
                for restored in restorer.events_for(event):
                    yield restored
        if data := await self._deliver("The model"):
            yield data
        if not loop.save:  # or its scripts were only trials
            self._commit()

    async def first_request(self, question: Question) -> Prompt:
        """What `ask` would send."""
        return (await self._converse(question)).prompt()

    @property
    def can_save(self) -> bool:
        return bool(self.record.answer) if self.options.effects.plan else not self._obstacle()

    def save(self, file: str | os.PathLike[str]) -> str:
        """Saves the job, or in plan mode the plan, and returns what to tell the person."""
        from llmbox.runs import saving

        record = self.result
        if self.options.effects.plan and record.answer:
            return f"Saved the plan as {saving.save_plan(record.answer, file)}."
        if self._job and self.can_save:
            path = saving.save_job(self._job, file)
            return f"Saved {path}; the command that runs it is at its top."
        reason = self._obstacle() or "there is no plan"
        error = (record.rounds[-1].error or "").partition("\n")[0] if record.rounds else ""
        unsaved = NoAnswerError(f"Nothing was saved, because {reason}. {error}".strip())
        unsaved.rounds, unsaved.usage, unsaved.id = record.rounds, record.usage, record.id
        unsaved.answer = record.answer
        raise unsaved

    def _obstacle(self) -> str | None:
        """Why there is no job to save, if there is none. A plan needs no script."""
        if self.options.effects.plan:
            return None
        if self._job:
            return next(filter(None, (each.obstacle for each in self._job.needs)), None)
        return "the last script did not succeed" if self.record.rounds else "no script was run"

    @property
    def exit_status(self) -> int:
        return self._scope.outcome.status

    async def _deliver(self, who: str) -> Data | None:
        """The rows of --out, unless they went to a file."""
        outcome = self._scope.outcome
        if outcome.owes_rows:
            error = NoAnswerError(
                f"{who} never called output(rows), so there is no data for --out."
            )
            error.answer = self.result.answer if self.record.prompt else None
            raise error
        return await outcome.deliver() if outcome.deliver else None

    def _commit(self) -> None:
        for commit in self._scope.outcome.commits:
            commit()

    def _allow(self, model: "Model") -> None:
        from llmbox.runs import budget

        budget.require_left(self.options.loop, self.record.usage, model)

    def _check_report(self) -> "ReportFile | None":
        if (file := self.options.past.report) is None:
            return None
        from llmbox.runs.reports.file import ReportFile

        return ReportFile(file, self.options.loop.save)

    def _write_report(self) -> None:
        """A failure is only told, so that it hides neither the answer nor the run's own error."""
        if self._report and (self.record.rounds or self.record.prompt):
            try:
                self._report.write(self.record, self.redactor)
            except UsageError as error:
                self.lost_report = True
                self.problems.append(f"The report was not written. {error}")

    def _new_scope(self, gate: Gate, delegate: Delegate | None) -> Scope:
        session, name = self._session, f"{self.record.started:017.6f}-{self.record.id}"
        lifetimes = session.lifetime, self._lifetime, Lifetime()
        reader = lifetimes[-1].hold(Reader(self.options.limits.max_memory))
        return Scope(
            *lifetimes, session.folder, name, gate, reader, self._complain, delegate, PARTS
        )

    def _complain(self, problem: str) -> None:
        problems = self._session.problems if self._is_over else self.problems
        if problem not in problems:
            problems.append(problem)

    async def _converse(self, question: Question) -> "Conversation":
        from llmbox.runs.posing import pose

        model, earlier = self._session.model, self._session.earlier
        return await pose(question, model, earlier, self.assembly, self.options.loop, self._allow)

    async def _delegate(
        self, subagent: Subagent, task: str, on_round: Callable[[Round], None]
    ) -> str:
        from llmbox.runs import subagents

        def follow(event: Event) -> None:
            if isinstance(event, Usage):
                self._recorder.update(usage=self.record.usage + event)
            elif isinstance(event, Round):
                on_round(event)

        scope = self._new_scope(self.gate.for_subagent(subagent.effects), None)
        scope.asked.append(self.record.prompt or "")
        model = self._session.model
        return await subagents.answer(
            subagent, task, scope, self.options, model, follow, self._allow
        )

    async def _follow(self, event: Event) -> None:
        from llmbox.runs.saving import Job

        capabilities = self.assembly.capabilities
        match event:
            case Usage():
                self._recorder.update(usage=self.record.usage + event)
            case Script():
                for each in capabilities:
                    each.forget_use()
                self._job, self._recorder.script = None, event.code
                self.gate.ledger.forget_slips()
            case Round():
                if event.error is None:
                    needs = [each.needs().of(event.script) for each in capabilities]
                    self._job = Job(
                        self.record,
                        event.script,
                        needs,
                        self.options,
                        self._scope.outcome.parameters,
                        self.redactor.vault.values_for(event.script),
                    )
                await self._recorder.add(event)
            case Answer(text, citations, untraced):
                self._recorder.update(answer=text, citations=citations, untraced=untraced)
                if unknown := self.redactor.vault.unknown_in(text):
                    self._complain(_NOT_RESTORED.format(names=some(unknown, 5)))
