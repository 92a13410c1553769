"""The slash commands. Each takes the chat, and whatever was typed after its name."""

import asyncio
import os
import shlex
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import dataclass, replace

from llmbox.cli.chat.banner import grant_rows, show_rows
from llmbox.cli.chat.models import choose_model, choose_provider
from llmbox.cli.chat.picker import pick
from llmbox.cli.chat.state import Chat
from llmbox.cli.render.ending import spending
from llmbox.cli.render.markdown import print_markdown
from llmbox.cli.render.streams import complain, inert
from llmbox.cli.render.undo import undo_report
from llmbox.cli.render.usage import usage_table
from llmbox.errors import UsageError
from llmbox.history import store
from llmbox.jail.jobs import Job, Jobs
from llmbox.outcomes import Usage
from llmbox.runs.grants import Grants
from llmbox.runs.reports.file import ReportFile
from llmbox.system.clipping import clip
from llmbox.system.wording import count, when

_KEYS = [
    ("@path", "Attach a mounted file, folder or picture"),
    ("Alt-Enter", "A new line"),
    ("Esc, Ctrl-C", "Interrupt the reply or the script"),
    ("↑, Ctrl-R", "Earlier messages"),
]


@dataclass(frozen=True)
class Command:
    act: Callable[[Chat, str], Awaitable[None]]
    help: str
    argument: str = ""


async def obey(chat: Chat, name: str, argument: str) -> None:
    if name not in COMMANDS:
        raise UsageError(f"There is no command {name}. /help lists them.")
    command = COMMANDS[name]
    needs_one = command.argument.isupper() and not command.argument.startswith("[")
    if (argument and not command.argument) or (needs_one and not argument):
        raise UsageError(f"Usage: {name} {command.argument}")
    await command.act(chat, argument)


async def _help(chat: Chat, _: str) -> None:
    rows = [(f"{name} {each.argument}", each.help) for name, each in COMMANDS.items()]
    show_rows(chat, [*rows, ("", ""), *_KEYS])


async def _new(chat: Chat, _: str) -> None:
    chat.session.earlier = None
    chat.start_over()
    chat.say("This is a new conversation.")


async def _resume(chat: Chat, run: str) -> None:
    if not run:
        if not (recent := store.recent_conversations(50)):
            raise UsageError("There is no conversation to resume.")
        run = await pick("Resume", {e.id: f"{when(e.started)}  {e.title}" for e in recent})
    chat.session.resume(run)
    chat.start_over()
    recall(chat)


def recall(chat: Chat) -> None:
    """Where a resumed conversation left off."""
    if run := chat.session.earlier:
        chat.say(f"Continuing run {run.id}, from {when(run.started)}:", "dim")
        chat.say(f"> {run.prompt}", "bold")
        print_markdown(chat.console, run.answer or "(no answer)")


async def _grants(chat: Chat, _: str) -> None:
    show_rows(chat, grant_rows(chat))


async def _mount(chat: Chat, spec: str) -> None:
    """It replaces any mount of the same path, so that a mode can be changed."""
    options = chat.session.options
    [added] = Grants.parse({"mounts": [spec.strip("\"'")]})["mounts"]
    real = os.path.realpath(os.path.expanduser(added.path))
    mounted = chat.mounts.all if chat.mounts else ()
    same = {added.path, *(x.given for x in mounted if x.real == real and not x.pattern)}
    kept = [given for given in options.grants["mounts"] if given.path not in same]
    await _adopt(chat, options.grants.changed(mounts=(*kept, added)))


async def _grant(chat: Chat, flags: str) -> None:
    try:
        words = shlex.split(flags)
    except ValueError as error:
        raise UsageError(f"/grant takes flags as a shell does: {error}.") from None
    await _adopt(chat, chat.session.options.grants.with_flags(words))


async def _adopt(chat: Chat, grants: Grants) -> None:
    cautions = await chat.adopt(replace(chat.session.options, grants=grants))
    show_rows(chat, grant_rows(chat))
    for caution in cautions:
        complain(caution)
    _mind_jobs(chat)


async def _usage(chat: Chat, _: str) -> None:
    total = sum((each.usage for each in chat.runs), Usage())
    chat.say(f"This chat: {' · '.join([count(len(chat.runs), 'turn'), *spending(total)])}")
    chat.say(usage_table())


async def _output(chat: Chat, _: str) -> None:
    rounds = [played for run in chat.runs for played in run.rounds]
    if not rounds:
        raise UsageError("No script has run yet.")
    chat.console.print(inert(rounds[-1].output.rstrip("\n")) or "(nothing)", soft_wrap=True)


async def _jobs(chat: Chat, argument: str) -> None:
    jobs = _all_jobs(chat)
    *verb, number = argument.split() or [""]
    if not jobs:
        raise UsageError("There are no jobs. With --exec, a script can start one.")
    if not argument:
        return show_rows(chat, [(f"{n}  {job.state}", job.command) for n, job in jobs.items()])
    if verb not in ([], ["kill"]) or not number.isdecimal() or int(number) not in jobs:
        raise UsageError("Usage: /jobs lists them, /jobs N shows one, and /jobs kill N ends it.")
    job = jobs[int(number)]
    if verb:
        await job.kill()
    return chat.say(f"Job {number}: {job.state}" if verb else clip(job.stdout.text(), 4000))


def _all_jobs(chat: Chat) -> dict[int, Job]:
    jobs = chat.session.lifetime.get(Jobs)
    return jobs.all if jobs else {}


def _mind_jobs(chat: Chat) -> None:
    if any(each.is_running for each in _all_jobs(chat).values()):
        chat.say("Running jobs keep the access that they had. /jobs kill N ends one.", "yellow")


async def _undo(chat: Chat, run: str) -> None:
    from llmbox.history.undo import last_that_wrote, undo_in_steps

    run = run or last_that_wrote([each.id for each in chat.runs], "/undo") or ""
    if not run:
        raise UsageError("This chat has changed no files. /undo ID takes back another run.")

    async def take_back() -> str:
        with closing(undo_in_steps(run)) as steps:
            for so_far in steps:
                outcome = so_far
                await asyncio.sleep(0)
        return undo_report(outcome)

    report = await chat.interrupts.allow(take_back())
    chat.say(report)
    chat.next = replace(chat.next, context=[*chat.next.context, report])


async def _save(chat: Chat, file: str) -> None:
    if not chat.saveable:
        raise UsageError("There is nothing to save yet: no script has succeeded, and no plan made.")
    chat.say(chat.saveable.save(file.strip("\"'")))


async def _report(chat: Chat, file: str) -> None:
    if not chat.runs:
        raise UsageError("There is nothing to report yet. Ask a question first.")
    report = ReportFile(file.strip("\"'") or f"llmbox-{chat.runs[-1].id}.html")
    report.write(chat.runs[-1], chat.redactor)
    chat.say(f"The report is in {report.path}")


async def _plan(chat: Chat, task: str) -> None:
    options = chat.session.options
    effects = replace(options.effects, plan=bool(task) or not chat.is_planning)
    chat.session.options = replace(options, effects=effects)
    chat.say(
        "Plan mode is on: every effect is refused." if chat.is_planning else "Plan mode is off."
    )
    if chat.is_planning:
        _mind_jobs(chat)
    if task:
        await chat.ask(task)


async def _go(chat: Chat, _: str) -> None:
    if not (chat.is_planning and chat.session.earlier):
        raise UsageError("There is no plan to carry out. /plan TASK asks for one.")
    await _plan(chat, "")
    await chat.ask("Carry out the plan.")


async def _exit(chat: Chat, _: str) -> None:
    chat.is_over = True


COMMANDS = {
    "/help": Command(_help, "This list"),
    "/new": Command(_new, "Start a new conversation"),
    "/resume": Command(_resume, "Go back to an earlier one", "[ID]"),
    "/provider": Command(choose_provider, "Choose a provider, and remember it", "[NAME]"),
    "/model": Command(choose_model, "Choose a model, and remember it", "[NAME]"),
    "/grants": Command(_grants, "What scripts may use"),
    "/mount": Command(_mount, "Grant a folder or file; add :rw to write", "PATH"),
    "/grant": Command(_grant, "Grant more, as in /grant --allow-host example.com", "FLAGS"),
    "/plan": Command(_plan, "Turn plan mode on or off", "[TASK]"),
    "/go": Command(_go, "Carry out the plan"),
    "/output": Command(_output, "The last script's output, unfolded"),
    "/jobs": Command(_jobs, "List background jobs, show one's output, or end it", "[[kill] N]"),
    "/undo": Command(_undo, "Take back the last changes to files", "[ID]"),
    "/save": Command(_save, "Save the last script, or the plan", "FILE"),
    "/report": Command(_report, "Write the last answer as a report, in .html or .md", "[FILE]"),
    "/usage": Command(_usage, "Tokens and cost"),
    "/exit": Command(_exit, "Leave, as Ctrl-D does"),
}
