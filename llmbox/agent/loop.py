from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from itertools import count

from llmbox.agent.clipping import Clipper, clip
from llmbox.agent.conversation import Conversation
from llmbox.agent.events import Answer, Event, Notice, Script
from llmbox.agent.replies import Found, find_script
from llmbox.errors import NoAnswerError
from llmbox.options import LoopOptions
from llmbox.records import Round
from llmbox.sandbox.sandbox import Failure, Output, Sandbox

_MAX_ERROR = 4000


@dataclass(frozen=True)
class Agent:
    conversation: Conversation
    sandbox: Sandbox
    options: LoopOptions
    take_effects: Callable[[], Sequence[str]]

    async def ask(self, question: str, preview: str = "") -> AsyncGenerator[Event, None]:
        """The last event is the Answer."""
        conversation, wording = self.conversation, self.conversation.wording
        conversation.say(wording.question(question, preview))
        for number in count(1):
            self.sandbox.warm()
            async with aclosing(conversation.get_reply(opening=number == 1)) as events:
                async for event in events:
                    yield event
            reply, misfit = conversation.messages[-1].text.strip(), None
            if not (script := find_script(conversation.messages[-1].text)):
                answer, misfit = wording.schema.fit(reply) if wording.schema else (reply, None)
                if not misfit:
                    yield Answer(answer)
                    return
            if number > self.options.max_rounds:
                lack = f"answer that fits the schema ({misfit})" if misfit else "answer"
                raise NoAnswerError(
                    f"No {lack} after {number - 1} rounds; --max-rounds allows more."
                )
            if not script:
                conversation.say(wording.say("misfit", reason=misfit or ""))
                yield Notice(f"The answer does not fit the schema: {misfit}")
                continue
            yield Script(number, script.code, script.prose)
            async with aclosing(self._play(script.code)) as events:
                async for event in events:
                    if isinstance(event, Round):
                        self._report(
                            question, event, script, last=number == self.options.max_rounds
                        )
                    yield event

    def _report(self, question: str, played: Round, script: Found, last: bool) -> None:
        effects, wording = self.take_effects(), self.conversation.wording
        self.conversation.say(
            wording.feedback(question, played, effects, script.skipped_blocks, last)
        )

    async def _play(self, code: str) -> AsyncGenerator[Event, None]:
        """The person is shown exactly the output that the model will be."""
        limit = self.options.max_output
        clipper, error = Clipper(limit), None
        async with aclosing(self.sandbox.run(code)) as events:
            async for event in events:
                if isinstance(event, Failure):
                    error = clip(event.message, min(max(limit, 500), _MAX_ERROR))
                elif not isinstance(event, Output):
                    yield event
                elif shown := clipper.add(event.text):
                    yield replace(event, text=shown)
        if rest := clipper.rest():
            yield Output(rest)
        yield Round(code, clipper.head + rest, error)
