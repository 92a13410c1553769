"""The commands, and the exit status of each way that they can end."""

import io
import re
import shlex
import signal
import sys
from collections.abc import Callable
from itertools import takewhile
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from llmbox.cli.commands import mcp
from llmbox.cli.commands.ask import ask, chat
from llmbox.cli.commands.doctor import doctor
from llmbox.cli.commands.history import history
from llmbox.cli.commands.run import run
from llmbox.cli.commands.serve import serve
from llmbox.cli.commands.undo import undo
from llmbox.cli.commands.usage import usage
from llmbox.cli.expansion import refuse_stray_files
from llmbox.cli.help import GroupedHelp, write_groups
from llmbox.cli.render import pipes
from llmbox.cli.render.ending import report_early_failure
from llmbox.cli.render.streams import complain
from llmbox.errors import ChosenStatus, Error, NoAnswerError, ProviderError, ScriptError, UsageError
from llmbox.version import __version__

_STATUSES = {ScriptError: 1, UsageError: 2, NoAnswerError: 3, ProviderError: 4}
_INTERNAL_ERROR = 70


class _AskByDefault(TyperGroup):
    """Arguments that do not begin with a command are those of `ask`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.resilient_parsing and not args:  # the shell is completing the first word
            return super().parse_args(ctx, args)
        if args == ["help"]:
            return super().parse_args(ctx, ["--help"])
        own = {name for each in self.get_params(ctx) for name in each.opts} | set(self.commands)
        if args and args[0] not in own and not ctx.resilient_parsing:
            _refuse_mistyped(args, [*self.commands])
        return super().parse_args(ctx, args if args and args[0] in own else ["ask", *args])

    def shell_complete(self, ctx: Any, incomplete: str) -> list[Any]:
        offered = super().shell_complete(ctx, incomplete)
        ask = self.commands["ask"]
        asking = ask.make_context("ask", [], parent=ctx, resilient_parsing=True)
        return offered or ask.shell_complete(asking, incomplete)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        super().format_options(ctx, formatter)
        write_groups(self.commands["ask"].params, ctx, formatter)


def _refuse_mistyped(arguments: list[str], commands: list[str]) -> None:
    """A prompt of one word that is nearly a command; or of that and a file's name or a run's id."""
    from difflib import get_close_matches

    words = [*takewhile(lambda each: not each.startswith("-"), arguments)]
    is_short = len(words) == 1 or (
        len(words) == 2 and re.search(r"\.js$|^[0-9a-f]{4,8}$", words[1])
    )
    near = get_close_matches(words[0], commands, 1, 0.66) if is_short else []
    if (
        near
        and abs(len(near[0]) - len(words[0])) <= 1
        and (len(words[0]) > 3 or words[1:] or "-e" in arguments)
    ):
        raise UsageError(
            f"{words[0]!r} is not a command. Did you mean `llmbox {near[0]}`? To ask it as a"
            f" question, type: llmbox ask {shlex.join(words)}"
        )


_COMMANDS: list[Callable[..., None]] = [ask, chat, run, serve, history, usage, undo, doctor]


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"llmbox {__version__}")
        raise typer.Exit


def _llmbox(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Ask a model about files and APIs. It answers by writing JavaScript, and each script runs in
    a sandbox that holds only what you grant.

    \b
      llmbox "count ERROR lines per hour in app.log" --mount /var/log/myapp:ro
      llmbox "fetch the GitHub Zen API and reverse the words" --http
      llmbox run -e 'fs.list()' --mount .
      llmbox --mount .                      (no prompt: a chat)
    """


def build(first_word: str = "") -> typer.Typer:
    """Typer reads every flag of every command as it starts, so a named one is given it alone."""
    app = typer.Typer(
        cls=_AskByDefault,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        subcommand_metavar="PROMPT | COMMAND",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_llmbox)
    for command in [each for each in _COMMANDS if each.__name__ == first_word] or _COMMANDS:
        app.command(cls=GroupedHelp)(command)
    if first_word in ("mcp", "help", "", "-h", "--help"):
        app.add_typer(mcp.group())
    return app


def execute(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _status_of(arguments)
        if status == 128 + signal.SIGINT:
            pipes.hurry()
        pipes.finish()
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except UsageError:  # and there is no stream left to say so on
        return _STATUSES[UsageError]
    return status


def _status_of(arguments: list[str]) -> int:
    try:
        refuse_stray_files(arguments)
        build(*arguments[:1])(arguments, prog_name="llmbox")
    except SystemExit as request:
        if request.code == _STATUSES[UsageError]:
            report_early_failure(arguments, "The command line is not valid; stderr says why.")
        return int(request.code or 0)
    except ChosenStatus as chosen:
        return int(chosen.args[0])
    except Error as error:
        complain(str(error))
        report_early_failure(arguments, str(error))
        return next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except Exception as error:
        complain(f"Unexpected {type(error).__name__}: {error}")
        return _INTERNAL_ERROR
    return 0
