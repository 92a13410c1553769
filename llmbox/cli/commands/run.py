import sys
from contextlib import aclosing
from pathlib import Path
from typing import Annotated

import typer

from llmbox.charts.chart import Chart
from llmbox.cli.flags import ONLY_FOR_A_MODEL, AsJson, Quiet, with_flags, with_piped_input
from llmbox.cli.render import pipes
from llmbox.cli.render.approval import Approver
from llmbox.cli.render.charts import show_chart
from llmbox.cli.render.ending import ending
from llmbox.cli.render.progress import ProgressLine
from llmbox.cli.render.rows import stream_for_words, write_rows
from llmbox.cli.render.streams import complain, write, write_data
from llmbox.cli.signals import run_to_end
from llmbox.errors import ChosenStatus, ScriptError, UsageError
from llmbox.outcomes import Data
from llmbox.runs.options import Options
from llmbox.runs.session import Session
from llmbox.sandbox.capability import Progress
from llmbox.sandbox.sandbox import Output, Sandbox
from llmbox.sandbox.transcript import Transcript


@with_flags(without=ONLY_FOR_A_MODEL)
def run(
    *,
    file: Annotated[str | None, typer.Argument(metavar="FILE", hidden=True)] = None,
    code: Annotated[
        str | None, typer.Option("--eval", "-e", metavar="CODE", help="Run this, not a file.")
    ] = None,
    options: Options,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Run a script in the sandbox, with no model.

    console.log and the script's last value go to stdout; console.error and console.warn go to
    stderr.
    """
    if (file is None) == (code is None):
        raise UsageError("Give one script: llmbox run FILE, or llmbox run -e CODE")
    script = _read(file) if file is not None else code or ""
    session, person = Session(with_piped_input(options)), Approver(options.effects.confirm, quiet)
    run = session.begin(person, is_last=True)
    whole = Transcript(options.limits.max_memory) if as_json else None
    words = stream_for_words(options, as_json)
    is_data = as_json or not words.isatty()

    async def follow() -> None:
        async with (
            aclosing(session),
            run,
            aclosing(run.run(script, whole, is_data=is_data)) as events,
        ):
            for caution in [] if quiet else run.cautions:
                complain(caution)
            async for event in events:
                if isinstance(event, Output) and not as_json:
                    progress.make_way_for(event.text)
                    _print(event, words is sys.stdout)
                    if watch := run.assembly.sandbox.watch:
                        await pipes.readers_catch_up(unless=watch)
                elif isinstance(event, Data):
                    progress.make_way()
                    await write_rows(event)
                elif isinstance(event, Progress):
                    progress.show(event)
                elif isinstance(event, Chart) and not quiet:
                    progress.make_way()
                    show_chart(event)

    with ending(run, quiet, as_json) as instead, ProgressLine(quiet) as progress:
        person.make_way = progress.make_way
        try:
            run_to_end(follow())
            instead["answer"] = whole and whole.pieces("stdout")
            instead |= {"exit_status": run.exit_status} if options.grants["exit_status"] else {}
        except ScriptError as error:
            if not as_json:
                _stop_waiting_if_killed(run.assembly.sandbox, error)
            raise
        except typer.Exit:  # it was told to stop
            if whole:
                whole.shorten()
            raise
        finally:  # the record has only the output's head and tail
            output = whole and whole.pieces()
            instead["rounds"] = [vars(each) | {"output": output} for each in run.record.rounds]
    if run.exit_status:
        raise ChosenStatus(run.exit_status)


def _stop_waiting_if_killed(sandbox: Sandbox, error: ScriptError) -> None:
    """The output of one that ended by itself waits for its reader, who may be using a pager."""
    watch = sandbox.watch
    if watch and watch.done() and not watch.cancelled() and watch.result() == str(error):
        pipes.hurry()
        if not pipes.finish():
            complain("Nothing was reading the script's output, so the rest of it was dropped.")


def _print(output: Output, has_stdout: bool) -> None:
    if output.stream == "stdout" and has_stdout:
        write_data(output.text)
    else:
        write(sys.stderr, output.text)


def _read(file: str) -> str:
    from llmbox.sources.text import Decoder

    decoder = Decoder()
    try:
        script = decoder.decode(Path(file).read_bytes(), final=True)
    except OSError as error:
        hint = " To give the code itself, use -e." if "(" in file else ""
        raise UsageError(f"Cannot read the script {file}: {error.strerror}.{hint}") from error
    if decoder.lossy:
        raise UsageError(f"The script {file} is not UTF-8. Save it again as UTF-8.")
    return script
