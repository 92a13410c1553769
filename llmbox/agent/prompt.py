"""Everything that the model is told. The words are in prompts/."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from llmbox import settings
from llmbox.options import LoopOptions, Mode
from llmbox.providers.protocol import Message
from llmbox.records import Round
from llmbox.sandbox.capability import Capability

if TYPE_CHECKING:
    from llmbox.agent.schema import Schema

_PROMPTS = Path(__file__).with_name("prompts")


def _sections(file: Path) -> list[tuple[str, str]]:
    """The title and text of each `## title` section."""
    _, *parts = re.split(r"^## (.+)\n", file.read_text("utf-8"), flags=re.MULTILINE)
    return list(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))


class Wording:
    """A `small` model gets terser instructions, worked examples and reminders of the question."""

    def __init__(
        self,
        capabilities: Sequence[Capability],
        small: bool,
        options: LoopOptions,
        mode: Mode,
        role: str | None = None,
    ) -> None:
        self.schema: Schema | None = None
        if options.schema is not None:
            from llmbox.agent import schema

            self.schema = schema.Schema(options.schema)
        self._extras = ["save"] if options.save and mode != "plan" else []
        self._extras += [mode] if mode in ("dry run", "plan", "no effects") else []
        self._role = role
        self._instructions = f"{settings.instructions()}\n\n{options.system or ''}".strip()
        self._capabilities = capabilities
        self._texts = dict(_sections(_PROMPTS / "standard.md"))
        self._texts |= _sections(_PROMPTS / "small.md") if small else []
        self._small = small
        self.script_first = bool(self.examples())

    def system(self) -> str:
        extras = [self.say(title) for title in self._extras]
        extras += [self.say("schema", schema=self.schema.text)] if self.schema else []
        extras += [] if self._role is None else [self.say("subagent", role=self._role)]
        if self._instructions:
            extras.append(self.say("instructions", instructions=self._instructions))
        main = self.say(
            "system",
            globals=self._globals(),
            today=datetime.now().astimezone().strftime("%A %Y-%m-%d, time zone %Z (UTC%z)"),
        )
        return "\n\n".join([main, *extras])

    def tool(self) -> str:
        """For another agent, whose tool the sandbox is."""
        return "\n\n".join(
            [self.say("tool", globals=self._globals()), *map(self.say, self._extras)]
        )

    def examples(self) -> list[Message]:
        """Made-up turns that go before the real ones."""
        files = [each.folder / "examples.md" for each in self._capabilities if self._small]
        turns = [turn for file in files if file.exists() for turn in _sections(file)]
        return [Message("user" if who == "user" else "assistant", text) for who, text in turns]

    def question(self, question: str, preview: str) -> str:
        return self.say("question", question=question, preview=preview) if preview else question

    def feedback(
        self, question: str, played: Round, effects: Sequence[str], skipped: bool, last: bool
    ) -> str:
        output = played.output.removesuffix("\n")
        succeeded = bool(output.strip()) and played.error is None
        shown = self.say("output", output=output) if output.strip() else ""
        parts = [self.result(shown, played.error, effects)]
        parts += [self.say("skipped")] if skipped else []
        ending = "last round" if last else "after output" if succeeded else "after failure"
        return "\n\n".join([*parts, self.say(ending, question=question)]).strip()

    def result(self, output: str, error: str | None, effects: Sequence[str]) -> str:
        parts = [output] if output.strip() else []
        if error is not None:
            parts += [self.say("error", error=error), *self._effects(effects)]
        return "\n\n".join(parts) or self.say("no output")

    def fit(self, reply: str) -> tuple[str, str | None]:
        """The reply as an answer; and why it will not do, if it will not."""
        return self.schema.fit(reply) if self.schema else (reply.strip(), None)

    def interruption(self, effects: Sequence[str]) -> str:
        return "\n\n".join([self.say("interrupted"), *self._effects(effects)])

    def _globals(self) -> str:
        declarations = "".join(each.description for each in self._capabilities).strip()
        return self.say("globals" if declarations else "no globals", api=declarations)

    def _effects(self, effects: Sequence[str]) -> list[str]:
        return [self.say("effects", effects="\n".join(effects))] if effects else []

    def say(self, title: str, **values: str) -> str:
        return Template(self._texts[title]).substitute(values)
