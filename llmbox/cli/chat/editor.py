"""The line editor, with its history and completion."""

import os
import re
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from llmbox.cli.chat.interrupts import Interrupted
from llmbox.cli.render.streams import inert
from llmbox.config.folders import input_history_file, make_private_folder
from llmbox.preview import attachments
from llmbox.sources.mounts.mounts import Mounts

_MENTION = re.compile(r'(?:^|[\s(])@("[^"]*|[^\s"]*)$')
_TAKES_PATH = re.compile(r"/(?:mount|save) +(.*)")


class Editor:
    def __init__(
        self,
        commands: Mapping[str, str],
        mounts: Callable[[], Mounts | None],
        redact: Callable[[str], str] | None,
    ) -> None:
        """With `redact`, messages are kept for later chats."""
        self._session: PromptSession[str] = PromptSession(
            history=_history(redact) if redact else InMemoryHistory(),
            completer=_Completer(commands, mounts),
            key_bindings=_keys(),
            multiline=True,
            prompt_continuation="  ",
            reserve_space_for_menu=5,
            enable_open_in_editor=True,
            interrupt_exception=Interrupted,
        )

    async def read(self, label: str) -> str:
        """Raises EOFError for Ctrl-D, and Interrupted for Ctrl-C."""
        return await self._session.prompt_async([("bold ansicyan", f"{label}> ")])


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def _send(event: KeyPressEvent) -> None:
        buffer, menu = event.current_buffer, event.current_buffer.complete_state
        if menu and menu.current_completion and not buffer.text.startswith("/"):
            buffer.complete_state = None
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter", filter=~is_searching)
    def _new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys


class _ForgivingHistory(FileHistory):
    def __init__(self, path: Path, redact: Callable[[str], str]) -> None:
        super().__init__(path)
        self._redact = redact

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):  # a full disk is no reason to lose the message
            super().store_string(self._redact(string))


def _history(redact: Callable[[str], str]) -> History:
    path = input_history_file()
    try:
        make_private_folder(path.parent)
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    except OSError:  # the first run will say what is wrong with the folder
        return InMemoryHistory()
    return _ForgivingHistory(path, redact)


class _Completer(Completer):
    def __init__(self, commands: Mapping[str, str], mounts: Callable[[], Mounts | None]) -> None:
        self._commands = commands
        self._mounts = mounts

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        typed = document.text_before_cursor
        if path := _TAKES_PATH.fullmatch(typed):
            return PathCompleter(expanduser=True).get_completions(Document(path[1]), event)
        names = [name for name in self._commands if typed and name.startswith(typed)]
        return [Completion(each, -len(typed), display_meta=self._commands[each]) for each in names]

    async def get_completions_async(
        self, document: Document, event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        for completion in self.get_completions(document, event):
            yield completion
        if mention := _MENTION.search(document.text_before_cursor):
            for path in await attachments.completions(self._mounts(), mention[1].removeprefix('"')):
                quoted = '"' + path + '"' * (not path.endswith("/")) if " " in path else path
                yield Completion(quoted, -len(mention[1]), display=inert(path))
