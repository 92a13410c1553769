"""The chat's loop: read a line, and obey it or ask it."""

import re
from contextlib import aclosing

from llmbox.cli.chat.banner import show_banner
from llmbox.cli.chat.commands import COMMANDS, obey, recall
from llmbox.cli.chat.editor import Editor
from llmbox.cli.chat.interrupts import Interrupted
from llmbox.cli.chat.state import Chat
from llmbox.cli.render.streams import complain
from llmbox.errors import Error

_COMMAND = re.compile(r"(/[a-z]+)(?:\s+(.*))?", re.DOTALL)  # "/var/log is full" is a question


async def converse(chat: Chat) -> None:
    commands = {name: each.help for name, each in COMMANDS.items()}
    editor = Editor(
        commands, lambda: chat.mounts, chat.redact if chat.session.options.past.history else None
    )
    async with aclosing(chat):
        cautions = await chat.adopt(chat.session.options)
        show_banner(chat)
        for caution in cautions:
            complain(caution)
        recall(chat)
        try:
            chat.session.model.require_usable()
        except Error as error:
            chat.say(f"{error}\nHere, /provider and /model choose.", "yellow")
        await _take(chat, chat.next.text)
        while not chat.is_over:
            chat.console.print()
            try:
                line = await editor.read("plan" if chat.is_planning else "")
            except EOFError:
                break
            except Interrupted:
                chat.say("Ctrl-D leaves.", "dim")
            else:
                await _take(chat, line.strip())


async def _take(chat: Chat, line: str) -> None:
    try:
        if command := _COMMAND.fullmatch(line):
            await obey(chat, command[1], command[2] or "")
        elif line in ("exit", "quit"):
            chat.is_over = True
        elif line:
            await chat.ask(line)
    except Interrupted:
        chat.say("Interrupted.", "yellow")
    except Error as error:
        chat.say(str(error), "red")
