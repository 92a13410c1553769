"""The commands that talk to a model: one question, or a chat."""

import sys
from contextlib import aclosing
from dataclasses import asdict, replace
from typing import Annotated

import typer

from llmbox.cli.flags import AsJson, Images, Prompt, Quiet, Yes, with_flags, with_piped_input
from llmbox.cli.render.approval import Approver
from llmbox.cli.render.ending import ending, print_json
from llmbox.cli.render.evidence import evidence_lines, untraced_lines
from llmbox.cli.render.rows import stream_for_words, write_rows
from llmbox.cli.render.streams import complain, is_piped, on_terminal, write, write_data
from llmbox.cli.signals import run_to_end
from llmbox.errors import Error, NoAnswerError, UsageError
from llmbox.outcomes import Data
from llmbox.providers import images
from llmbox.runs.options import Options
from llmbox.runs.question import Question
from llmbox.runs.run import EMPTY_PROMPT, Run
from llmbox.runs.session import Session


@with_flags()
def ask(
    *,
    prompt: Prompt = None,
    options: Options,
    image_files: Images = None,
    yes: Yes = False,
    show_prompt: Annotated[
        bool, typer.Option("--show-prompt", help="Print what would be sent, and send nothing.")
    ] = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Ask one question. This is the default command.

    The answer goes to stdout; scripts, their output and the receipt go to stderr.
    """
    question, loop = _question(prompt, image_files), options.loop
    if yes and options.effects.confirm:
        raise UsageError("Give either --yes or --confirm, not both.")
    wants_one_answer = (
        as_json or loop.schema or loop.save or options.past.report or options.grants["out"]
    )
    words = stream_for_words(options, as_json)
    if not (prompt or show_prompt or wants_one_answer) and on_terminal():
        return _open_chat(question, options, yes)
    session = Session(with_piped_input(options))
    if show_prompt:
        return run_to_end(_show_prompt(question, session, as_json))
    if not prompt:
        hint = "\nStandard input is data for scripts, not a prompt." if is_piped() else ""
        raise UsageError(EMPTY_PROMPT + hint)
    run = session.begin(
        person := Approver(options.effects.confirm, quiet, vets_hosts=not yes), is_last=True
    )
    with ending(run, quiet, as_json) as instead:
        try:
            run_to_end(_follow(question, session, run, person, quiet))
        except NoAnswerError as error:
            write(sys.stderr, f"{error.answer}\n" if error.answer else "")  # it may say why
            raise
        if not as_json:
            write(words, f"{run.result.answer}\n")
            shown = (each for each in run.result.citations if each.problem or not quiet)
            lines = evidence_lines(shown) + untraced_lines(run.record.untraced)
            write(sys.stderr, "".join(f"{line}\n" for line in lines))
        if quiet:  # they were not shown with the scripts' output
            write(sys.stderr, "".join(each.line for each in run.gate.ledger.doubts))
        if loop.save:
            try:
                saved = run.save(loop.save)
            except Error as error:
                instead["error"] = str(error)
                raise
            if not quiet:
                complain(saved)


@with_flags(without={"schema", "save", "report", "confirm", "out"})
def chat(
    *, prompt: Prompt = None, options: Options, image_files: Images = None, yes: Yes = False
) -> None:
    """Have a conversation. This is the default on a terminal, with no prompt."""
    if not on_terminal():
        raise UsageError('A chat needs a terminal. Without one, try: llmbox -c "next question"')
    _open_chat(_question(prompt, image_files), options, yes)


def _question(words: list[str] | None, files: list[str] | None) -> Question:
    return Question(" ".join(words or ()), [images.load(each) for each in files or ()])


async def _follow(
    question: Question, session: Session, run: Run, person: Approver, quiet: bool
) -> None:
    from llmbox.cli.render.display import open_display

    async with aclosing(session), run:
        for caution in [] if quiet else run.cautions:
            complain(caution)
        with open_display(quiet, person) as show:
            async with aclosing(run.ask(question)) as events:
                async for event in events:
                    if isinstance(event, Data):
                        with person.make_way():
                            await write_rows(event)
                    else:
                        show(event)


def _open_chat(first: Question, options: Options, yes: bool) -> None:
    from llmbox.cli.chat.main import converse
    from llmbox.cli.chat.state import Chat

    effects = replace(options.effects, confirm=not (yes or options.effects.dry_run))
    run_to_end(converse(Chat(Session(replace(options, effects=effects)), first, not yes)))


async def _show_prompt(question: Question, session: Session, as_json: bool) -> None:
    async with aclosing(session), session.begin(None) as run:
        request = await run.first_request(question)
    for problem in run.problems:
        complain(problem)
    if as_json:
        return print_json({"system": request.system, "messages": [*map(asdict, request.messages)]})
    write_data(f"--- system\n{request.system}\n")
    for message in (each for each in request.messages if each.text):
        pictures = "".join(f", with {each.media_type}" for each in message.images)
        write_data(f"--- {message.role}{pictures}\n{message.text}\n")
