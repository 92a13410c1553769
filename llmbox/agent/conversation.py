"""The messages so far, only ever added to: signed thinking is bound to what came before it."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace

from llmbox.agent.events import Event, Notice
from llmbox.agent.prompt import Wording
from llmbox.agent.replies import find_script
from llmbox.errors import ProviderError
from llmbox.providers.protocol import Message, Prompt, Provider, Reply
from llmbox.providers.retries import stream_with_retries

_CUT_OFF_ATTEMPTS = 3


class Conversation:
    def __init__(self, provider: Provider, wording: Wording) -> None:
        self._provider = provider
        self.wording = wording
        self.system = _encodable(wording.system())
        self._examples = wording.examples()
        self.messages: list[Message] = []

    def resume(self, messages: Sequence[Message], unchanged: bool) -> None:
        """A provider's own form of a message holds only under the same model and system prompt."""
        self.messages = [each if unchanged else replace(each, native=None) for each in messages]
        if messages and messages[-1].role == "assistant" and find_script(messages[-1].text):
            self.say(self.wording.say("interrupted"))

    def say(self, text: str) -> None:
        self.messages.append(Message("user", _encodable(text)))

    async def get_reply(self, opening: bool) -> AsyncGenerator[Event, None]:
        """Afterwards the last message is a whole reply. One that was cut off is asked for again."""
        for _ in range(_CUT_OFF_ATTEMPTS):
            messages = [*self._examples, *self.messages]
            prompt = Prompt(self.system, messages, opening and self.wording.script_first)
            async with aclosing(stream_with_retries(self._provider, prompt)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        reply = event
                    else:
                        yield event
            self.messages.append(reply.message)
            if reply.stop == "end":
                return
            yield Notice(f"The reply was cut off ({reply.reason}), so it was not used.")
            self.say(self.wording.say("cut off"))
        raise ProviderError(
            f"The model's reply was cut off at its length limit {_CUT_OFF_ATTEMPTS} times."
            " Ask for less at once, or choose another --model."
        )


def _encodable(text: str) -> str:
    """File names and arguments that are not UTF-8 reach Python as lone surrogates."""
    return text.encode(errors="backslashreplace").decode()
