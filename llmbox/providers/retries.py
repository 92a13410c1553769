"""One retry policy for every provider. The SDKs' own are off: none covers a broken stream."""

import asyncio
import random
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace

from llmbox.errors import ProviderError
from llmbox.outcomes import Usage
from llmbox.providers.failures import SlipError, TransientError
from llmbox.providers.protocol import Prompt, Provider, ProviderEvent, Reply
from llmbox.providers.thinking import spoken

ATTEMPTS = 5
FIRST_WAIT = 0.5
LONGEST_WAIT = 60


@dataclass(frozen=True)
class Retrying:
    """The text since the last attempt began is void."""

    reason: str
    wait: float


async def stream_with_retries(
    provider: Provider, prompt: Prompt, before_each: Callable[[], None]
) -> AsyncGenerator[ProviderEvent | Usage | Retrying, None]:
    """Ends with a Reply, empty only if it was cut off. Each billed attempt yields its Usage."""
    for attempt in range(1, ATTEMPTS + 1):
        before_each()
        try:
            reply = None
            async with aclosing(provider.stream(prompt)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        reply = event
                        yield reply.usage
                    else:
                        yield event
            yield _usable(reply)
            return
        except TransientError as error:
            wait = _wait_after(attempt, error)
            yield Retrying(str(error), wait)
        await asyncio.sleep(wait)


def _usable(reply: Reply | None) -> Reply:
    if reply is None:
        raise TransientError("The stream ended before the reply did")
    if reply.stop == "refused":
        raise ProviderError(f"The provider refused to answer ({reply.reason}).")
    if reply.stop in ("slip", "broken"):
        kind = SlipError if reply.stop == "slip" else TransientError
        raise kind(f"The model's reply was unusable ({reply.reason})")
    reply = replace(reply, message=replace(reply.message, text=spoken(reply.message.text)))
    if reply.stop == "end" and reply.message.is_empty:
        raise SlipError(f"The model's reply was empty ({reply.reason})")
    return reply


def _wait_after(attempt: int, error: TransientError) -> float:
    if attempt == ATTEMPTS:
        raise ProviderError(f"{error}\nGave up after {ATTEMPTS} attempts.") from error
    if error.wait is None:
        return FIRST_WAIT * 2.0 ** (attempt - 1) * random.uniform(0.75, 1.25)
    if error.wait > LONGEST_WAIT:
        raise ProviderError(f"{error}\nIt asks to try again in {error.wait:.0f} s.") from error
    return error.wait
