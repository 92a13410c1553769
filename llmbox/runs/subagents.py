"""Runs a subagent: the same loop, in a fresh conversation, on part of its parent's grants."""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace

from llmbox.agent.conversation import Conversation
from llmbox.agent.events import Answer, Event
from llmbox.agent.loop import Agent
from llmbox.capabilities.protocol import Scope, Subagent
from llmbox.errors import UsageError
from llmbox.providers.model import Model
from llmbox.runs.assembly import Assembly
from llmbox.runs.options import Options


async def answer(
    subagent: Subagent,
    task: str,
    scope: Scope,
    options: Options,
    model: Model,
    on_event: Callable[[Event], None],
    allow: Callable[[Model], None],
) -> str:
    async with scope.own.closing:
        if subagent.model and model.row.module == "local" and not subagent.may_download:
            raise UsageError(
                "a mount's file cannot choose a local model, as that would download it"
            )
        if subagent.model:
            model = scope.own.hold(model.named(subagent.model))
        model.require_usable()
        grants = options.grants.for_subagent(subagent.parts, scope.gate.mode != "no effects")
        assembly = await Assembly.open(grants, options.limits, scope)
        loop = replace(options.loop, schema=None, save=None)
        conversation = Conversation(
            model, assembly.wording(loop, model.row.small, subagent.role), assembly.redactor, allow
        )
        conversation.pose(task, await assembly.preview(task, True) if loop.preview else "", ())
        agent = Agent(
            conversation, assembly.sandbox, loop, scope.gate.take_recent, assembly.reminders
        )
        async with aclosing(agent.work()) as events:
            async for event in events:
                on_event(event)
    assert isinstance(event, Answer)
    return event.text
