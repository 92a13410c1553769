"""Runs a script, and makes a round of it: its output redacted, and then clipped."""

from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing

from llmbox.notes import Note
from llmbox.outcomes import Round
from llmbox.redaction.excerpt import Excerpt
from llmbox.redaction.masking import Mask
from llmbox.redaction.redactor import Redactor
from llmbox.sandbox.capability import Progress
from llmbox.sandbox.sandbox import Failure, Output, Sandbox
from llmbox.sandbox.transcript import Transcript
from llmbox.system.clipping import Clipper
from llmbox.system.wording import some

_MAX_ERROR = _ROOM_FOR_NOTES = 4000
_UNKNOWN = (
    "The script was not run, because the real value of {names} is not known. Values are not kept"
    " between runs. A script that prints the value again, from its source, makes it known."
)


async def play_for_model(
    sandbox: Sandbox, redactor: Redactor, script: str, limit: int, keep: Callable[[Round], None]
) -> AsyncGenerator[Output | Progress, None]:
    """The events have only what the model will see. `keep` gets the round, even if cut short."""
    if unknown := redactor.vault.unknown_in(script):
        keep(Round(script, "", _UNKNOWN.format(names=some(unknown, 5))))
        return
    excerpt, error = Excerpt(redactor, limit), None
    try:
        values = redactor.vault.values_for(script)
        async with aclosing(sandbox.run(script, values, is_data=False, room=limit)) as events:
            async for event in events:
                excerpt.allow(sandbox.allowance)
                if isinstance(event, Failure):
                    report = Excerpt(redactor, min(max(limit, 500), _MAX_ERROR), why="")
                    report.add(event.message)
                    error = report.finish().text()
                elif isinstance(event, Progress):
                    yield event
                else:
                    excerpt.add(event.text)
                    yield Output(excerpt.take_new_lines(), event.stream)
    finally:
        output = _with_notes(excerpt.finish(), sandbox.notes, redactor)
        keep(Round(script, output, error))
    if rest := output.split("\n", excerpt.lines_taken)[-1]:
        yield Output(rest)


async def play_for_person(
    sandbox: Sandbox,
    redactor: Redactor,
    script: str,
    limit: int,
    keep: Callable[[Round], None],
    values: Mapping[str, str],
    whole: Transcript | None,
    is_data: bool,
) -> AsyncGenerator[Output | Progress, None]:
    """The events have all the real output. The script is stopped if that does not fit in `whole`.

    The round's output is for the history, and its error for the person.
    """
    excerpt, error = Excerpt(redactor, limit), None
    try:
        async with aclosing(_masked(sandbox.run(script, values, is_data), redactor.mask)) as events:
            async for event in events:
                if isinstance(event, Failure):
                    error = event.message
                    continue
                if isinstance(event, Output):
                    excerpt.add(event.text)
                    if whole and not whole.add(event):
                        error = whole.complaint
                        break
                yield event
    finally:
        keep(Round(script, _with_notes(excerpt.finish(), sandbox.notes, redactor), error))


async def _masked(
    events: AsyncGenerator[Output | Progress | Failure, None], mask: Mask
) -> AsyncGenerator[Output | Progress | Failure, None]:
    held = Output("")  # what may be the start of a masked value
    async with aclosing(events):
        async for event in events:
            is_same_stream = isinstance(event, Output) and event.stream == held.stream
            if held.text and not (is_same_stream or isinstance(event, Progress)):
                yield Output(mask(held.text), held.stream)
                held = Output("")
            if isinstance(event, Output):
                shown, rest = mask.split(held.text + event.text)
                held = Output(rest, event.stream)
                yield Output(shown, event.stream)
            else:
                yield Failure(mask(event.message)) if isinstance(event, Failure) else event
    if held.text:
        yield Output(mask(held.text), held.stream)


def _with_notes(clipper: Clipper, notes: Sequence[Note], redactor: Redactor) -> str:
    """The notes that clipping removed go after the output. Warnings come first."""
    kept = clipper.text()
    ranked = sorted(notes if clipper.is_cut else (), key=lambda each: each.kind == "remark")
    lost = [line for each in ranked if (line := redactor(each.line)) not in kept]
    lines, room = [], _ROOM_FOR_NOTES
    for line in lost:
        if room > 0:
            lines.append(line)
            room -= len(line)
    if len(lines) < len(lost):
        lines.append(Note(f"{len(lost) - len(lines):,} more warnings were left out.").line)
    return kept + "\n" * bool(lines and kept and not kept.endswith("\n")) + "".join(lines)


def describe(rounds: Sequence[Round]) -> Iterator[str]:
    for number, each in enumerate(rounds, 1):
        yield f"--- script {number}\n{each.script}\n--- output\n{each.output}".rstrip("\n")
        if each.error:
            yield f"--- error\n{each.error}"
