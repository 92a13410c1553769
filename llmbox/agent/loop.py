from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

from llmbox.agent.conversation import Conversation
from llmbox.agent.events import Answer, Event, Notice, Script
from llmbox.agent.steps import Step
from llmbox.config.options import LoopOptions
from llmbox.errors import NoAnswerError
from llmbox.outcomes import Round
from llmbox.sandbox.rounds import play_for_model
from llmbox.sandbox.sandbox import Sandbox
from llmbox.system.wording import count


@dataclass
class Agent:
    conversation: Conversation
    sandbox: Sandbox
    options: LoopOptions
    take_effects: Callable[[], Sequence[str]]
    reminders: Callable[[], str]
    played: list[Round] = field(default_factory=list)
    _rounds: int = 0  # that are used up

    @property
    def has_rounds_left(self) -> bool:
        return self._rounds < self.options.max_rounds

    async def work(self) -> AsyncGenerator[Event, None]:
        """Until the conversation's question has an Answer, which is the last event."""
        conversation = self.conversation
        while True:
            self.sandbox.warm()
            async with aclosing(conversation.get_reply(opening=not self._rounds)) as events:
                async for event in events:
                    yield event
            steps, lack = conversation.steps, "answer"
            if not steps:
                answer, misfit = conversation.wording.fit(
                    conversation.messages[-1].text, conversation.redactor.vault
                )
                if not misfit:
                    yield Answer(answer)
                    return
                fault = f"The answer does not fit the schema: {misfit}"
                steps = [Step(None, notes=("misfit",), fault=fault)]
                lack = f"answer that fits the schema ({misfit})"
            if not self.has_rounds_left:
                spent = count(self._rounds, "round")
                raise NoAnswerError(f"No {lack} after {spent}; --max-rounds allows more.")
            for step in steps:
                async with aclosing(self._take(step)) as events:
                    async for event in events:
                        yield event

    async def _take(self, step: Step) -> AsyncGenerator[Event, None]:
        conversation, wording, played = self.conversation, self.conversation.wording, self.played
        if not self.has_rounds_left:
            conversation.tell(
                step, wording.notes(["not run", "last round"], conversation.question), True
            )
            return
        self._rounds += 1
        notes = [*step.notes, *["last round"] * (not self.has_rounds_left)]
        if step.code is None:
            conversation.tell(step, wording.notes(notes, conversation.question, step.fault), True)
            yield Notice(step.fault)
            return
        yield Script(self._rounds, step.code, step.prose)
        rounds = play_for_model(
            self.sandbox, conversation.redactor, step.code, self.options.max_output, played.append
        )
        async with aclosing(rounds) as events:
            async for event in events:
                yield event
        notes += ["repeated"] * (played[-1] in played[:-1])
        told = wording.feedback(
            conversation.question, played[-1], self.take_effects(), notes, self.reminders()
        )
        conversation.tell(step, told, played[-1].error is not None)
        yield played[-1]
