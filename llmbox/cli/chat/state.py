"""What a chat keeps between turns, and the taking of one."""

from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace

from rich.text import Text as Styled

from llmbox.cli.chat.interrupts import Interrupts
from llmbox.cli.render.approval import Approver
from llmbox.cli.render.ending import receipt_line
from llmbox.cli.render.evidence import evidence_lines, untraced_lines
from llmbox.cli.render.streams import inert
from llmbox.cli.render.terminal import Terminal, open_console
from llmbox.history.record import Record
from llmbox.preview.attachments import attachments
from llmbox.runs.options import Options
from llmbox.runs.question import Question
from llmbox.runs.run import Run
from llmbox.runs.session import Session
from llmbox.sources.mounts.mounts import Mounts


class Chat:
    def __init__(self, session: Session, first: Question, vets_hosts: bool) -> None:
        self.session = session
        self.mounts: Mounts | None = None
        self.console = open_console(stderr=False)
        self.interrupts = Interrupts()
        self.next = first  # all of the next question but its text
        self.runs: list[Record] = []
        self.saveable: Run | None = None
        self.is_over = False
        self._approver = Approver(
            session.options.effects.confirm, remembers=True, vets_hosts=vets_hosts
        )
        self._told: set[str] = set()

    @property
    def is_planning(self) -> bool:
        return self.session.options.effects.plan

    def say(self, text: str, style: str = "") -> None:
        self.console.print(Styled(inert(text), style))

    async def adopt(self, options: Options) -> list[str]:
        """Only if its grants open, or every turn would fail. Returns cautions about them."""
        run = await self.session.check(options)
        self.session.options, self.mounts = options, run.assembly.scope.own.get(Mounts)
        self.redactor = run.redactor
        return run.cautions

    def redact(self, text: str) -> str:
        """By the grants and options last adopted."""
        return self.redactor(text)

    def start_over(self) -> None:
        self.next, self.saveable = Question(""), None

    async def ask(self, text: str) -> None:
        await self.interrupts.allow(self._turn(text))

    async def aclose(self) -> None:
        await self.session.aclose()
        for problem in self.session.problems:
            self.say(problem, "yellow")

    async def _turn(self, text: str) -> None:
        run = self.session.begin(self._approver)
        terminal = Terminal(self.console, chat=True, eager=not self.session.model.may_think_aloud)

        @contextmanager
        def make_way() -> Iterator[None]:
            with terminal.make_way(), self.interrupts.paused():
                yield

        self._approver.make_way = make_way
        try:
            async with run:
                self.mounts = run.assembly.scope.own.get(Mounts)
                question = await self._with_attachments(replace(self.next, text=text))
                self.console.print()
                with terminal:
                    async with aclosing(run.ask(question)) as events:
                        async for event in events:
                            terminal.show(event)
        finally:
            self._finish(run)

    async def _with_attachments(self, question: Question) -> Question:
        found = await attachments(self.mounts, question.text)
        for each in found:
            self.say(each.remark, "dim" if each.text or each.image else "yellow")
        images = [*question.images, *(each.image for each in found if each.image)]
        context = [*question.context, *(each.text for each in found)]
        return replace(question, images=images, context=context)

    def _finish(self, run: Run) -> None:
        record = run.record
        if not record.messages:
            return
        self.runs.append(record)
        self.saveable = run if run.can_save or record.rounds else self.saveable
        self.next = Question(
            "", context=() if self.session.earlier is record else self.next.context
        )
        for problem in (each for each in run.problems if each not in self._told):
            self.say(problem, "yellow")
        self._told = set(run.problems)
        citations = run.result.citations
        for line, citation in zip(evidence_lines(citations), citations, strict=True):
            self.say(line, "red" if citation.problem else "dim")
        for line in untraced_lines(record.untraced):
            self.say(line, "yellow")
        if record.rounds or record.answer:
            self.say(receipt_line(record), "dim")
        if record.answer and self.is_planning:
            self.say("Reply to refine it, /save FILE to keep it, or /go to carry it out.", "cyan")
