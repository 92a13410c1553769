from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from itertools import count

from llmbox.agent.clipping import Clipper, clip
from llmbox.agent.conversation import Conversation
from llmbox.agent.events import Answer, Event, Round, Script
from llmbox.agent.replies import find_script
from llmbox.errors import NoAnswerError
from llmbox.options import LoopOptions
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
            reply = conversation.messages[-1].text
            script = find_script(reply)
            if script is None:
                yield Answer(reply.strip())
                return
            if number > self.options.max_rounds:
                raise NoAnswerError(
                    f"No answer after {number - 1} rounds; --max-rounds allows more."
                )
            yield Script(number, script.code, script.prose)
            async with aclosing(self._play(script.code)) as events:
                async for event in events:
                    if isinstance(event, Round):
                        effects, last = self.take_effects(), number == self.options.max_rounds
                        skipped = script.skipped_blocks
                        conversation.say(wording.feedback(question, event, effects, skipped, last))
                    yield event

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
