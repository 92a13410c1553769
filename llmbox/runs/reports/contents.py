"""What a report says, in either form. Only a Heading or a Remark is in llmbox's own words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from llmbox.charts.chart import Chart
from llmbox.effects.evidence import NOT_TRACED, Citation
from llmbox.history.record import Record
from llmbox.runs import receipts
from llmbox.system.wording import count, dollars

_WHAT_EVIDENCE_IS = (
    "These are the lines that the answer cites. The check proves that a line exists in a file that"
    " the run read. It does not prove that the claim follows from it."
)


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Remark:
    text: str


@dataclass(frozen=True)
class Verbatim:
    text: str
    role: str  # question, js, json, output, error or facts


@dataclass(frozen=True)
class Prose:
    markdown: str


Block = Heading | Remark | Verbatim | Prose | Chart | Citation


def blocks(run: Record) -> Iterator[Block]:
    yield from (Heading("llmbox report", 1), Verbatim(_facts(run), "facts"))
    if run.prompt is not None:
        yield from (Heading("Question"), Verbatim(run.prompt, "question"))
        if run.answer is not None:
            yield Heading("Answer")
            yield Verbatim(run.answer, "json") if run.answer_is_json else Prose(run.answer)
            if run.untraced:
                yield Remark(f"{NOT_TRACED}: {'; '.join(run.untraced)}.")
        elif run.error is None:
            yield Remark("The run had not ended, so it has no answer.")
    if run.error is not None:
        yield from (Heading("The run failed"), Verbatim(run.error, "error"))
    if run.charts:
        yield Heading("Charts")
        yield from run.charts
    if run.citations:
        yield from (Heading("Evidence"), Remark(_WHAT_EVIDENCE_IS))
        yield from run.citations
    for number, each in enumerate(run.rounds, 1):
        yield from (Heading(f"Script {number}"), Verbatim(each.script, "js"), Heading("Output", 3))
        yield Verbatim(each.output, "output") if each.output else Remark("It printed nothing.")
        if each.error is not None:
            yield from (Heading("Error", 3), Verbatim(each.error, "error"))
    yield from (Heading("Receipt"), Verbatim("\n".join(_receipt(run)), "output"))


def excerpt(cited: Citation) -> list[tuple[int, str]]:
    """Its line and those around it, with their numbers."""
    if cited.text is None:
        return []
    return [*enumerate([*cited.before, cited.text, *cited.after], cited.line - len(cited.before))]


def _facts(run: Record) -> str:
    started = datetime.fromtimestamp(run.started, UTC).strftime("%Y-%m-%d %H:%M UTC")
    facts = [f"Run {run.id}", started, f"{run.provider} {run.model}" if run.model else "no model"]
    facts += [f"continues run {run.continues}"] if run.continues else []
    return f"{' · '.join(facts)}\nIn {run.folder}"


def _receipt(run: Record) -> Iterator[str]:
    parts, used = [count(len(run.rounds), "round"), *receipts.summaries(run.receipt)], run.usage
    if used.input_tokens or used.output_tokens:
        parts.append(f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out")
        parts += [] if used.cost_usd is None else [dollars(used.cost_usd)]
    yield " · ".join(parts)
    yield from receipts.descriptions(run.receipt, stories=False)
    yield from receipts.descriptions(run.receipt, stories=True)
