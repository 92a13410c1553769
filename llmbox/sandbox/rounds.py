"""Runs a script, and keeps the head and tail of what it prints."""

from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from llmbox.notes import Note
from llmbox.sandbox.capability import Progress
from llmbox.sandbox.sandbox import Failure, Output, Sandbox
from llmbox.sandbox.transcript import Transcript
from llmbox.system.clipping import Clipper, clip

_MAX_ERROR = _ROOM_FOR_NOTES = 4000


@dataclass(frozen=True)
class Round:
    """One script, and its output and error as the model saw them."""

    script: str
    output: str
    error: str | None


async def play(
    sandbox: Sandbox,
    script: str,
    limit: int,
    for_model: bool,
    keep: Callable[[Round], None],
    whole: Transcript | None = None,
    is_data: bool = False,
) -> AsyncGenerator[Output | Progress, None]:
    """`keep` gets the round, even if it is cut short.

    With `for_model`, the events have only what the model will see; otherwise all the output.
    The script is stopped if that does not fit in `whole`.
    """
    clipper, error, allowance = Clipper(limit), None, 0
    try:
        async with aclosing(sandbox.run(script, is_data)) as events:
            async for event in events:
                clipper.widen(sandbox.allowance - allowance)
                allowance = sandbox.allowance
                if isinstance(event, Failure):
                    room = min(max(limit, 500), _MAX_ERROR)
                    error = clip(event.message, room) if for_model else event.message
                elif isinstance(event, Progress):
                    yield event
                elif whole and not whole.add(event):
                    clipper.add(event.text)
                    error = whole.complaint
                    break
                elif (shown := clipper.add(event.text)) or not for_model:
                    yield replace(event, text=shown) if for_model else event
        if for_model and (rest := clipper.rest() + _left_out(sandbox.notes, clipper)):
            yield Output(rest)
    finally:
        keep(Round(script, clipper.text() + _left_out(sandbox.notes, clipper), error))


def _left_out(notes: Sequence[Note], clipper: Clipper) -> str:
    """The notes that clipping removed, to go after the output. Warnings come first."""
    kept = clipper.text() if clipper.is_cut else None
    lost = [each for each in notes if kept is not None and each.line not in kept]
    lines, room = [], _ROOM_FOR_NOTES
    for note in sorted(lost, key=lambda each: each.kind == "remark"):
        if room > 0:
            lines.append(note.line)
            room -= len(note.line)
    if len(lines) < len(lost):
        lines.append(Note(f"{len(lost) - len(lines):,} more warnings were left out.").line)
    return "\n" * bool(lines and kept and not kept.endswith("\n")) + "".join(lines)


def describe(rounds: Sequence[Round]) -> Iterator[str]:
    for number, each in enumerate(rounds, 1):
        yield f"--- script {number}\n{each.script}\n--- output\n{each.output}".rstrip("\n")
        if each.error:
            yield f"--- error\n{each.error}"
