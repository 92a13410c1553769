import asyncio
import json
import os
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from llmbox.capabilities.proc.receipt import PROGRAMS, Ran
from llmbox.capabilities.proc.report import Report
from llmbox.capabilities.proc.writes import LeftOver, Writes
from llmbox.capabilities.protocol import Needs, Scope
from llmbox.config.variables import Variables
from llmbox.effects.gate import not_done
from llmbox.errors import CallError
from llmbox.history.program_changes import ProgramChanges
from llmbox.jail.installation import Program
from llmbox.jail.jail import Command
from llmbox.jail.jobs import Job, Jobs
from llmbox.jail.layout import Layout
from llmbox.jail.programs import JailedPrograms
from llmbox.jail.workspace import Workspace
from llmbox.notes import Note
from llmbox.sandbox.capability import Call, Method, Refusal, Result
from llmbox.sources.mounts.mounts import Mounts
from llmbox.sources.mounts.rules import Rules
from llmbox.system.clipping import clip

_CAVEAT = "It runs in a jail with no network. `llmbox undo` does not cover what it writes."
_NEVER_STARTED = 0  # a job's id in a dry run
_MARGIN_SECONDS = 0.5  # before the script's own deadline, so that it can still print the output


class Programs:
    folder = Path(__file__).parent

    def __init__(self, names: Sequence[str], scope: Scope) -> None:
        self._names, self._gate = names, scope.gate
        self._mounts = scope.own.get(Mounts) or Mounts((), Rules((), ()), scope.folder)
        self._workspace = Workspace(self._mounts)
        self._variables = scope.own.get(Variables) or Variables({})
        jailed = scope.session.one(JailedPrograms)
        jailed.runnable = jailed.find([*dict.fromkeys(names)], "--exec", self._mounts)
        self._programs, self._jail = jailed.runnable, jailed.jail
        left_over = scope.session.one(LeftOver)  # first, so that it closes after the jobs
        self._jobs = scope.session.one(Jobs)
        changes = scope.run.one(ProgramChanges, lambda: ProgramChanges(scope.run_name))
        report = Report(scope.gate.ledger, changes, scope.complain)
        self._writes = scope.run.one(Writes, lambda: Writes(report, left_over))
        self._report = self._writes.report
        scope.afterwords.append(self._take_warnings)
        self._told = len(self._report.warnings)
        self._used = False
        self.methods: dict[str, Method] = {
            "proc.run": self._run,
            "proc.start": self._start,
            "proc.jobs": self._list,
            "proc.log": self._log,
            "proc.kill": self._kill,
        }

    @property
    def description(self) -> str:
        names = ", ".join(each.name for each in self._programs)
        return (self.folder / "api.d.ts").read_text("utf-8").replace("$programs", names)

    def forget_use(self) -> None:
        self._used = False

    async def _take_warnings(self) -> str:
        """After each script, however it ended."""
        await self._writes.catch_up()
        fresh, self._told = self._report.warnings[self._told :], len(self._report.warnings)
        return "".join(Note(each).line for each in fresh)

    def needs(self) -> Needs:
        granted = Needs({"exec": self._names}, same_folder=True)
        # A program needs the mounts and variables too, and no run of one has said which.
        return (
            granted if self._used else Needs(if_it_has=(r"\bproc\.\w+\(", Needs(everything=True)))
        )

    async def _run(self, call: Call) -> Result:
        command = self._command(call)
        if not await self._is_admitted(call, command):
            return _skipped(command, {"code": None, "stdout": "", "stderr": ""})
        job = await self._launch(call, command, background=False)
        try:
            await job.wait()
        finally:
            self._gate.ledger.add(PROGRAMS, Ran(job.command, job.code, background=False))
            await job.kill()
        with call.clock.stopped():  # or one that timed out would leave no time to print its output
            await self._writes.catch_up()
        if job.never_began:
            reason = job.stderr.text().strip()
            raise CallError("ERR_JAIL", f"{command.program.name} could not be started: {reason}")
        outcome = {"code": job.code, "stdout": job.stdout.text(), "stderr": job.stderr.text()}
        if job.stdout.is_cut or job.stderr.is_cut:
            outcome["truncated"] = True
        if not job.timed_out:
            return Result(body=json.dumps(outcome))
        warning = f"{command.program.name} ran out of time and was killed. proc.start has no limit."
        return Result(body=json.dumps(outcome | {"timedOut": True}), notes=[Note(warning)])

    async def _start(self, call: Call) -> Result:
        command = self._command(call)
        self._jobs.require_room()
        if not await self._is_admitted(call, command):
            return _skipped(command, _NEVER_STARTED)
        await self._jobs.wait_for_room(call.body)
        job = await self._launch(call, command, background=True)
        self._gate.ledger.add(PROGRAMS, Ran(job.command, None, background=True))
        return Result(body=str(self._jobs.add(job)))

    async def _list(self, call: Call) -> Result:
        rows = [
            {"id": number, "command": job.command, "running": job.is_running, "code": job.code}
            for number, job in self._jobs.all.items()
        ]
        return Result(body=json.dumps(rows))

    async def _log(self, call: Call) -> Result:
        if not (job := self._job(call)):
            return Result(body="")
        await job.wait(min(call.seconds("wait") or 0, _time_left(call)))
        return Result(body=job.stdout.text())

    async def _kill(self, call: Call) -> Result:
        if job := self._job(call):
            await job.kill()
        return Result()

    def _job(self, call: Call) -> Job | None:
        number = call.argument("id", int)
        return (
            None
            if (self._gate.mode, number) == ("dry run", _NEVER_STARTED)
            else self._jobs.get(number)
        )

    def _command(self, call: Call) -> Command:
        program, arguments = self._program(call), call.optional("args", list) or []
        if not all(isinstance(each, str) and "\0" not in each for each in arguments):
            raise CallError("ERR_INVALID_ARG_TYPE", f"{call.method}: args must all be strings")
        call.seconds("timeout")
        folder = self._workspace.folder(call.optional("cwd", str))
        # Which files and variables it uses is unknown.
        self._used = self._mounts.footprint.is_unknown = self._variables.all_used = True
        return Command(program, arguments, folder, self._variables.plain, may_write=True)

    def _program(self, call: Call) -> Program:
        name = call.argument("program", str)
        exact = (each for each in self._programs if name in (each.name, each.path))
        by_last_part = (each for each in self._programs if name == os.path.basename(each.path))
        if program := next(exact, None) or next(by_last_part, None):
            return program
        granted = ", ".join(each.name for each in self._programs)
        way_out = "pass arguments in an array" if " " in name else f"--exec {name} would allow it"
        raise Refusal(name, f"the programs granted are {granted}; {way_out}", f"running {name}")

    async def _is_admitted(self, call: Call, command: Command) -> bool:
        def detail() -> str:
            where = f"In {command.folder or '/tmp'}"
            where += ", in the background." if call.method == "proc.start" else "."
            given = clip(call.body.decode(errors="replace"), 1 << 16)
            return "\n".join([*([f"With the input:\n{given}"] if given else []), where, _CAVEAT])

        return await self._gate.admits(call, "run", _line(command), detail)

    async def _launch(self, call: Call, command: Command, background: bool) -> Job:
        ending = asyncio.Event()
        try:
            process = await self._jail.start(
                command,
                self._workspace,
                self._programs,
                bool(call.body),
                partial(self._prepare, call, ending),
            )
        except BaseException:
            ending.set()
            raise
        self._gate.happened("run", _line(command))
        seconds = call.seconds("timeout")
        if not background:
            seconds = min(seconds or _time_left(call), _time_left(call))
        job = Job(_line(command), process, call.body, seconds, merged=background)
        job.when_ended(partial(self._finish, command, job, ending))
        return job

    async def _prepare(self, call: Call, ending: asyncio.Event, layout: Layout) -> None:
        if layout.warning:
            self._report.warn_once("layout", layout.warning)
        with call.clock.stopped():
            await self._writes.watch(layout, self._workspace.is_protected, ending)

    def _finish(self, command: Command, job: Job, ending: asyncio.Event) -> None:
        ending.set()
        if job.excess:
            self._report.warn(f"{command.program.name} {job.excess}.")


def _time_left(call: Call) -> float:
    return max(call.clock.left - _MARGIN_SECONDS, _MARGIN_SECONDS)


def _line(command: Command) -> str:
    return shlex.join([command.program.name, *command.arguments])


def _skipped(command: Command, instead: object) -> Result:
    return Result(body=json.dumps(instead), notes=not_done("run", _line(command)).notes)
