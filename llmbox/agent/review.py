"""Checks an answer before it is accepted, and gives the model one chance to mend each fault."""

import re
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from itertools import islice

from llmbox.agent.citations import mentions
from llmbox.agent.events import Answer, Event, Notice
from llmbox.agent.figures import untraced
from llmbox.agent.loop import Agent
from llmbox.agent.prompt import is_usable
from llmbox.agent.steps import as_text
from llmbox.effects.evidence import Checker, Citation, Mention
from llmbox.errors import NoAnswerError, ProviderError
from llmbox.system.wording import count

MAX_MENTIONS = 300
# What only repeats the model's own words: a failed script's line, or a fault of its answer.
_FROM_THE_MODEL = re.compile(r"(?m)^(Line \d+: |    at |The answer does not fit the schema).*")


async def reviewed(
    agent: Agent,
    checkers: Sequence[Checker],
    job_obstacle: Callable[[], str | None],
    owes_rows: Callable[[], bool] = bool,
) -> AsyncGenerator[Event, None]:
    """As `agent.work`. If a further try fails in any way, the earlier answer stands.

    `job_obstacle` says why no job could be saved, if one is wanted.
    """
    wording, answer = agent.conversation.wording, None
    may_mend_figures = may_mend_rows = may_mend_job = may_mend_citations = True
    while True:
        try:
            async with aclosing(agent.work()) as events:
                async for event in events:
                    if isinstance(event, Answer):
                        cited = await _check(event.text, agent, checkers)
                        answer = Answer(event.text, cited, _untraced(event.text, agent))
                    else:
                        yield event
        except (NoAnswerError, ProviderError) as error:
            if not answer:
                raise
            yield Notice(f"The answer was not corrected. {error}")
            break
        assert answer
        wrong = [f"{x.path}:{x.line}: {x.problem}" for x in answer.citations if x.problem]
        has_failed = bool(agent.played) and all(each.error is not None for each in agent.played)
        if may_mend_figures and has_failed and answer.untraced:
            may_mend_figures = False
            yield Notice(
                "Every script failed, yet the answer has figures. The model is asked again."
            )
            agent.conversation.say(wording.say("made up"))
        elif may_mend_rows and agent.has_rounds_left and owes_rows():
            may_mend_rows = False
            yield Notice("No script has called output(rows), so the model is asked again.")
            agent.conversation.say(wording.say("no rows"))
        elif may_mend_job and agent.has_rounds_left and (obstacle := job_obstacle()):
            may_mend_job = False
            yield Notice(f"There is no job to save, because {obstacle}. The model is asked again.")
            agent.conversation.say(wording.say("no job", obstacle=obstacle))
        elif may_mend_citations and wrong:
            may_mend_citations = False
            yield Notice(
                f"{count(len(wrong), 'citation')} did not check out, so the model is asked again."
            )
            problems = wording.wrap("citations", "\n".join(wrong))
            agent.conversation.say(wording.say("wrong citations", problems=problems))
        else:
            break
    if wording.small and agent.played and not any(map(is_usable, agent.played)):
        yield Notice("No script gave a result, so nothing supports this answer.")
    yield answer


def _untraced(text: str, agent: Agent) -> tuple[str, ...]:
    """With no grant, an answer may rest on what the model knows. With a picture, on that."""
    conversation, wording = agent.conversation, agent.conversation.wording
    if not (wording.reaches_out or (wording.small and agent.played)):
        return ()
    if any(each.images for each in conversation.messages):
        return ()
    told = [as_text(each).text for each in conversation.messages if each.role == "user"]
    shown = [wording.instructions, *(each.output for each in agent.played), *told]
    return untraced(text, (_FROM_THE_MODEL.sub("", each) for each in shown))


async def _check(text: str, agent: Agent, checkers: Sequence[Checker]) -> tuple[Citation, ...]:
    seen = [as_text(each).text for each in agent.conversation.messages if each.role == "user"]
    seen = [each for each in seen if "<citations>" not in each]  # which only repeat the answer
    found = [
        each._replace(is_quoted=any(f"{each.path}:{each.line}" in shown for shown in seen))
        for each in islice(mentions(agent.conversation.redactor.vault.restore(text)), MAX_MENTIONS)
    ]
    cited: dict[Mention, Citation] = {}
    for check in checkers if found else ():
        cited = await check(found) | cited
    return tuple(dict.fromkeys(cited[each] for each in found if each in cited))
