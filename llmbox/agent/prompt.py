"""Everything that the model is told. The words are in prompts/."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from llmbox.agent.examples import Example, fitting
from llmbox.agent.tags import tag_for
from llmbox.config import settings
from llmbox.config.options import LoopOptions, Mode
from llmbox.outcomes import Round
from llmbox.providers.protocol import Message
from llmbox.redaction.vault import Vault
from llmbox.sandbox.capability import Api
from llmbox.system.clipping import clip

if TYPE_CHECKING:
    from llmbox.agent.schema import Schema

_PROMPTS = Path(__file__).with_name("prompts")

_DECLARED = re.compile(
    r"^declare (?:async )?(?:const|let|var|function|class|namespace) (\w+)", re.M
)
_WARNING = re.compile(r"^(?:Warning|Note): .*", re.M)
_MISTAKES = {  # all that was printed, by the title of what is then said
    "no value": re.compile(r"undefined|NaN|-?Infinity|\[object Object\]"),
    "iterator": re.compile(r"\w+ \[(Iterator( Helper)?|Generator)\] \{\}"),
}


def without_warnings(output: str) -> str:
    return _WARNING.sub("", output).strip()


def is_usable(played: Round) -> bool:
    return played.error is None and bool(without_warnings(played.output)) and not _mistakes(played)


def _mistakes(played: Round) -> list[str]:
    output = without_warnings(played.output)
    return [title for title, shape in _MISTAKES.items() if shape.fullmatch(output)]


def _sections(file: Path) -> list[tuple[str, str]]:
    """The title and text of each `## title` section."""
    _, *parts = re.split(r"^## (.+)\n", file.read_text("utf-8"), flags=re.MULTILINE)
    return list(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))


class Wording:
    """A `small` model gets terser instructions, worked examples and reminders of the question."""

    def __init__(
        self,
        capabilities: Sequence[Api],
        declarations: str,
        small: bool,
        options: LoopOptions,
        mode: Mode,
        role: str | None = None,
        can_chart: bool = False,
    ) -> None:
        self.schema: Schema | None = None
        if options.schema is not None:
            from llmbox.agent import schema

            self.schema = schema.Schema(options.schema)
        self._extras = ["save"] if options.save and mode != "plan" else []
        self._extras += [mode] if mode in ("dry run", "plan", "no effects") else []
        self._can_chart = can_chart and not small  # a small model would only be distracted
        self.small, self._role = small, role
        self.instructions = f"{settings.instructions()}\n\n{options.system or ''}".strip()
        described = (
            getattr(x, "brief", x.description) if small else x.description for x in capabilities
        )
        self._api = "".join([*described, "" if small else declarations]).strip()
        self.reaches_out = any(getattr(each, "reaches_out", True) for each in capabilities)
        self._texts = dict(_sections(_PROMPTS / "standard.md"))
        self._texts |= _sections(_PROMPTS / "small.md") if small else []
        # Notes that end the work. A small model that repeats itself would do so for every round.
        self._final = {"last round", "repeated"} if small else {"last round"}
        # A small model has these as plain text, like its worked examples.
        self._unwrapped = {"preview", "output", "error", "effects"} if small else set()
        files = [each.folder / "examples.md" for each in capabilities if small]
        found = (section for file in files if file.exists() for section in _sections(file))
        self._examples = [Example.parse(*each) for each in found]

    def system(self, tools: bool) -> str:
        extras = [self.say(title) for title in self._extras]
        extras += [self.say("schema", schema=self.schema.text)] if self.schema else []
        extras += [] if self._role is None else [self.say("subagent", role=self._role)]
        if self.instructions:
            extras.append(self.say("instructions", instructions=self.instructions))
        main = self.say(
            "system",
            how=self.say("with the tool" if tools else "with fences"),
            globals=self._globals(),
            today=datetime.now().astimezone().strftime("%A %Y-%m-%d, time zone %Z (UTC%z)"),
        )
        return "\n\n".join([main, *extras])

    def tool(self, see: str | None = None) -> str:
        """For another agent, whose tool the sandbox is. `see` names a tool that gives the API."""
        granted = self._globals()
        if see:
            names = clip(", ".join(dict.fromkeys(_DECLARED.findall(self._api))), 500)
            granted = self.say("globals on request", tool=see, names=names)
        return "\n\n".join([self.say("tool", globals=granted), *map(self.say, self._extras)])

    def examples(self, question: str) -> list[Message]:
        """Made-up turns that go before the real ones."""
        turns = []
        for each in fitting(self._examples, question):
            told = self.feedback(each.question, Round("", each.output, None))
            turns += [self.question(each.question, each.preview), each.reply, told, each.answer]
        return [Message("assistant" if at % 2 else "user", text) for at, text in enumerate(turns)]

    def question(self, question: str, preview: str) -> str:
        if not preview:
            return question
        return self.say("question", question=question, preview=self.wrap("preview", preview))

    def feedback(
        self,
        question: str,
        played: Round,
        effects: Sequence[str] = (),
        notes: Sequence[str] = (),
        reminders: str = "",
    ) -> str:
        """`notes` are the titles of anything else to say."""
        output = played.output.removesuffix("\n")
        shown = self.say("output", output=self.wrap("output", output)) if output.strip() else ""
        error = None if played.error is None else self.wrap("error", played.error)
        notes = [*_mistakes(played), *notes]
        if not self._final.intersection(notes):
            notes.append("after output" if is_usable(played) else "after failure")
        result = self.result(shown, error, self._wrap_all(effects))
        result += f"\n\n{self.wrap('kept', reminders)}" if reminders else ""
        return f"{result}\n\n{self.notes(notes, question)}".strip()

    def notes(self, titles: Sequence[str], question: str, fault: str = "") -> str:
        return "\n\n".join(self.say(title, question=question, fault=fault) for title in titles)

    def result(self, output: str, error: str | None, effects: Sequence[str]) -> str:
        """It wraps nothing: a tool's result is known to be data."""
        parts = [output] if output.strip() else []
        if error is not None:
            parts += [self.say("error", error=error), *self._effects(effects)]
        return "\n\n".join(parts) or self.say("no output")

    def fit(self, reply: str, vault: Vault) -> tuple[str, str | None]:
        """The reply as an answer; and why it will not do, if it will not."""
        return self.schema.fit(reply, vault) if self.schema else (reply.strip(), None)

    def interruption(self, effects: Sequence[str]) -> str:
        return "\n\n".join([self.say("interrupted"), *self._effects(self._wrap_all(effects))])

    def wrap(self, name: str, data: str) -> str:
        """Sets data apart from the person's words, between tags that it cannot close."""
        if name in self._unwrapped:
            return data
        tag = tag_for(name, data)
        wrapped = self.say("wrapper", tag=tag, data=data)
        return wrapped if tag == name else f"{self.say('renamed wrapper', tag=tag)}\n{wrapped}"

    def _wrap_all(self, effects: Sequence[str]) -> list[str]:
        return [self.wrap("effects", "\n".join(effects))] if effects else []

    def _globals(self) -> str:
        said = {"no globals": not self.reaches_out, "globals": self._api, "chart": self._can_chart}
        return "\n\n".join(self.say(title, api=self._api) for title in said if said[title])

    def _effects(self, effects: Sequence[str]) -> list[str]:
        return [self.say("effects", effects="\n".join(effects))] if effects else []

    def say(self, title: str, **values: str) -> str:
        return Template(self._texts[title]).substitute(values)
