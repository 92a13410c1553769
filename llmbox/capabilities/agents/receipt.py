from dataclasses import dataclass
from textwrap import indent

from llmbox.effects.receipt import Section
from llmbox.outcomes import Round
from llmbox.sandbox.rounds import describe
from llmbox.system.wording import count


@dataclass(frozen=True)
class Delegated:
    """A subagent's work."""

    name: str
    task: str
    rounds: tuple[Round, ...]
    answer: str | None  # None if it gave none


def _story(work: Delegated) -> str:
    parts = [work.task, *describe(work.rounds), f"--- answer\n{work.answer or '(none)'}"]
    return f"--- agent {work.name}\n" + indent("\n".join(parts), "    ")


AGENTS = Section(
    "agents", Delegated, lambda _, n: count(n["agents"], "subagent"), _story, is_story=True
)
