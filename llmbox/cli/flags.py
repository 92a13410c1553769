"""The flags that several commands share, declared once."""

import functools
from collections.abc import Callable, Collection
from dataclasses import fields, replace
from inspect import Parameter, Signature, signature
from io import FileIO
from typing import Annotated, Any

from typer import Argument, Context, Option

from llmbox.capabilities.protocol import Flag
from llmbox.cli.render.streams import is_piped
from llmbox.config.options import LoopOptions, ModelChoice
from llmbox.errors import UsageError
from llmbox.runs.grants import OPTIONS
from llmbox.runs.options import GROUPS, Options


def _providers() -> list[str]:
    from llmbox.providers.registry import providers

    return list(providers())


Report = Annotated[
    str | None, Option(metavar="FILE", help="Write the run as a report: FILE.html or FILE.md.")
]

# For each field of an option class, its flag. The defaults are the class's own.
_FLAGS: dict[str, Any] = {
    "timeout": Annotated[float, Option(metavar="SECONDS", help="Time for one script.")],
    "max_memory": Annotated[int, Option(metavar="MB", help="Memory for one script.")],
    "provider": Annotated[
        str | None,
        Option(
            metavar="NAME",
            autocompletion=_providers,
            help="anthropic (the default), gemini, openai, local, openrouter, deepseek, groq,"
            " ollama, bedrock, vertex, azure, or an endpoint in config.toml. Or set"
            " LLMBOX_PROVIDER.",
        ),
    ],
    "model": Annotated[
        str | None, Option(metavar="NAME", help="The provider's model. Or set LLMBOX_MODEL.")
    ],
    "base_url": Annotated[
        str | None, Option(metavar="URL", help="Another server with the provider's protocol.")
    ],
    "key_variable": Annotated[
        str | None,
        Option(metavar="NAME", help="The variable with the key. --base-url gets no other key."),
    ],
    "tools": Annotated[
        bool | None,
        Option(
            "--tools/--no-tools",
            help="Offer the model a tool, or keep to fenced scripts.",
            show_default=False,
        ),
    ],
    "dry_run": Annotated[bool, Option("--dry-run", help="Show each effect, and do none.")],
    "confirm": Annotated[bool, Option("--confirm", help="Show each effect, and ask first.")],
    "plan": Annotated[bool, Option("--plan", help="Refuse every effect, and ask for a plan.")],
    "history": Annotated[
        bool, Option("--history/--no-history", help="Keep the run in the history.")
    ],
    "continue_last": Annotated[
        bool, Option("--continue", "-c", help="Continue this folder's latest conversation.")
    ],
    "resume": Annotated[str | None, Option(metavar="ID", help="Continue that run's conversation.")],
    "report": Report,
    "redact": Annotated[
        list[str],
        Option(
            metavar="KIND",
            help="Mask more than the default: ip, phone or /REGEX/. Repeatable.",
            show_default=False,
        ),
    ],
    "schema": Annotated[
        str | None, Option(metavar="FILE", help="Require an answer that fits this JSON Schema.")
    ],
    "save": Annotated[
        str | None,
        Option(metavar="FILE", help="Save the last script, to run again with no model."),
    ],
    "system": Annotated[
        str | None, Option(metavar="TEXT", help="Add instructions to the system prompt.")
    ],
    "max_rounds": Annotated[int, Option(metavar="N", help="Scripts that the model may run.")],
    "max_cost": Annotated[
        float | None, Option(metavar="USD", help="Make no more requests once they have cost this.")
    ],
    "max_tokens": Annotated[
        int | None, Option(metavar="N", help="Make no more requests after this many tokens.")
    ],
    "max_output": Annotated[
        int, Option(metavar="CHARS", help="How much of a script's output the model sees.")
    ],
    "preview": Annotated[
        bool,
        Option(
            "--preview/--no-preview",
            help="Send a listing of the mounts, and samples of named files, tables and logs.",
        ),
    ],
}


Quiet = Annotated[
    bool, Option("--quiet", "-q", help="Show no progress and no receipt; only warnings.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object, with the full receipt.")]


Prompt = Annotated[list[str] | None, Argument(metavar="PROMPT", hidden=True)]
Images = Annotated[
    list[str] | None, Option("--image", metavar="FILE", help="Send a picture too. Repeatable.")
]
RunId = Annotated[str | None, Argument(metavar="ID", hidden=True)]
Yes = Annotated[
    bool, Option("--yes", help="Do not ask before each effect in a chat, or about new hosts.")
]
_PROFILE = Annotated[
    str | None, Option(metavar="NAME", help="Start from [profiles.NAME] in config.toml.")
]
_NO_REDACT = Annotated[
    bool, Option("--no-redact", help="Mask only --secret values and llmbox's own keys.")
]
Command = Callable[..., None]


ONLY_FOR_A_MODEL = {"plan", "continue_last", "resume"}
ONLY_FOR_A_MODEL |= {each.name for group in (ModelChoice, LoopOptions) for each in fields(group)}


def with_flags(*, without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Replace the parameter `options` with a flag for each of them."""

    def decorate(command: Command) -> Command:
        flags = [each for each in _parameters() if each.name not in without]
        parameters = [Parameter("context", Parameter.KEYWORD_ONLY, annotation=Context)]
        for each in signature(command).parameters.values():
            parameters += flags if each.name == "options" else [each]

        @functools.wraps(command)
        def gather(context: Context, **values: Any) -> None:
            given = {each.name: values.pop(each.name) for each in flags}
            typed = {name: value for name, value in given.items() if _was_typed(context, name)}
            if typed.pop("no_redact", False) and typed.setdefault("redact", False):
                raise UsageError("Give either --redact or --no-redact, not both.")
            command(options=Options.parse(typed), **values)

        gather.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        gather.__annotations__ = {each.name: each.annotation for each in parameters}
        return gather

    return decorate


def with_piped_input(options: Options) -> Options:
    if not is_piped():
        return options
    return replace(options, grants=options.grants.changed(stdin=FileIO(0, closefd=False)))


@functools.cache
def _parameters() -> list[Parameter]:
    granting = [
        (k, _annotation(e.form), e.default) for k, e in OPTIONS.items() if isinstance(e.form, Flag)
    ]
    others = (each for group in GROUPS for each in fields(group) if each.name in _FLAGS)
    return [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
        for name, annotation, default in (
            *granting,
            ("profile", _PROFILE, None),
            *((e.name, _FLAGS[e.name], e.default) for e in others),
            ("no_redact", _NO_REDACT, False),
        )
    ]


def _annotation(flag: Flag) -> Any:
    if not flag.metavar:
        return Annotated[bool, Option(flag.name, help=flag.help)]
    if not flag.repeats:
        return Annotated[str | None, Option(flag.name, metavar=flag.metavar, help=flag.help)]
    help = f"{flag.help} Repeatable."
    return Annotated[
        list[str], Option(flag.name, metavar=flag.metavar, help=help, show_default=False)
    ]


def _was_typed(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"
