"""Has the model summarise a conversation, even one that is already too long for it."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing

from llmbox.agent.events import Event
from llmbox.agent.prompt import Wording
from llmbox.providers.failures import ContextOverflowError, SlipError
from llmbox.providers.protocol import Message, Prompt, Provider, Reply, Text
from llmbox.providers.retries import stream_with_retries
from llmbox.system.clipping import clip

_SHARES = (1, 2, 8)  # on each attempt, one in so many characters is kept
_MIN_KEPT = 200  # of each message


async def summarise(
    provider: Provider,
    wording: Wording,
    messages: Sequence[Message],
    before_each: Callable[[], None],
) -> AsyncGenerator[Event | Reply, None]:
    """The Reply is the summary. It is not streamed, as it is not meant for the person."""
    for share in _SHARES:
        transcript = "\n\n".join(
            f"{each.role}: {clip(each.text, max(len(each.text) // share + 1, _MIN_KEPT))}"
            for each in messages
        )
        wrapped = wording.wrap("transcript", transcript)
        request = Message("user", wording.say("transcript", transcript=wrapped))
        prompt = Prompt(wording.say("summariser"), [request])
        try:
            async with aclosing(stream_with_retries(provider, prompt, before_each)) as events:
                async for event in events:
                    if isinstance(event, Reply) and event.message.is_empty:
                        raise SlipError(f"The model's summary was empty ({event.reason})")
                    yield Text("") if isinstance(event, Text) else event
            return
        except (ContextOverflowError, SlipError):
            if share == _SHARES[-1]:
                raise
