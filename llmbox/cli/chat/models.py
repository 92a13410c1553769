"""/provider and /model."""

import asyncio
import os
from contextlib import aclosing

from llmbox.cli.chat.picker import pick
from llmbox.cli.chat.state import Chat
from llmbox.config import settings
from llmbox.config.options import ModelChoice
from llmbox.providers import readiness, registry
from llmbox.providers.model import Model

_LISTING_SECONDS = 15


async def choose_provider(chat: Chat, name: str) -> None:
    rows, current = registry.providers(), chat.session.model.endpoint.provider
    notes = {k: "in use" if k == current else _key_note(row) for k, row in rows.items()}
    name = name or await pick("Provider", notes)
    if name == current:
        return await _adopt(chat, chat.session.model)
    usual = rows[name].default_model if name in rows else None
    model = Model(ModelChoice(name, usual, tools=chat.session.options.choice.tools))
    if not model.endpoint.model:
        async with aclosing(model):
            model = model.named(await _pick_model(chat, model))
    await _adopt(chat, model)


async def choose_model(chat: Chat, name: str) -> None:
    await _adopt(
        chat, chat.session.model.named(name or await _pick_model(chat, chat.session.model))
    )


def _key_note(row: registry.Row) -> str:
    lacking = readiness.lack(row)
    return f"needs {lacking.partition(':')[0]}" if lacking else ""


async def _pick_model(chat: Chat, model: Model) -> str:
    choices = {model.row.default_model or "": "the default", model.endpoint.model: "in use"}
    choices = {name: note for name, note in choices.items() if name}
    listed = await chat.interrupts.allow(_list_models(chat, model))
    return await pick("Model", choices | dict.fromkeys(listed, "") | choices, open_ended=True)


async def _list_models(chat: Chat, model: Model) -> list[str]:
    try:
        with chat.console.status("Asking for the list of models"):
            return await asyncio.wait_for(model.list_models(), _LISTING_SECONDS)
    except Exception as error:  # each SDK has its own, and any name can still be typed
        chat.say(f"No list of models came: {str(error)[:200] or 'it took too long'}", "yellow")
        return []


async def _adopt(chat: Chat, model: Model) -> None:
    model.require_usable()
    await chat.session.use_model(model)
    endpoint = model.endpoint
    chat.say(f"Now using {endpoint.provider} {endpoint.model}, at {model.address}.")
    base_url = endpoint.base_url if model.own_server else None
    if base_url not in (None, model.address):
        return chat.say("It is not remembered, as its URL may hold a key.", "yellow")
    settings.remember(endpoint.provider, endpoint.model, base_url, endpoint.key_variable)
    beaten = [name for name in ("LLMBOX_PROVIDER", "LLMBOX_MODEL") if os.environ.get(name)]
    chat.say(f"Remembered in {settings.file()}" + "".join(f"; {n} beats it" for n in beaten), "dim")
