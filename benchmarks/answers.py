"""Asks a model each task in a file, grades its answers, and reports what they took."""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from contextlib import aclosing, chdir, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import held_out
from grading import KINDS, is_right
from tasks import write_tasks

from llmbox.cli.render.ending import spending
from llmbox.cli.render.streams import inert
from llmbox.config.options import LoopOptions
from llmbox.errors import NoAnswerError, ProviderError, UsageError
from llmbox.history.record import Record
from llmbox.outcomes import Usage
from llmbox.runs.options import Options
from llmbox.runs.question import Question
from llmbox.runs.receipts import report
from llmbox.runs.session import Session


@dataclass(frozen=True)
class Task:
    id: str
    prompt: str
    answer: str
    kind: str
    level: str


@dataclass(frozen=True)
class Outcome:
    task: Task
    run: Record
    seconds: float

    @property
    def is_right(self) -> bool:
        return is_right(self.run.answer or "", self.task.answer, self.task.kind)


def read_tasks(file: Path) -> list[Task]:
    tasks = []
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                row = {"level": "all"} | json.loads(line)
                tasks.append(Task(*(str(row[key]) for key in Task.__annotations__)))
                is_right("", tasks[-1].answer, KINDS[KINDS.index(tasks[-1].kind)])
        except (ValueError, KeyError, TypeError, ArithmeticError):
            wanted = f"an id, a prompt, a kind ({', '.join(KINDS)}) and an answer of that kind"
            raise UsageError(f"{file}, line {number}: a task is JSON with {wanted}.") from None
    return tasks


async def attempt(task: Task, session: Session) -> Outcome:
    session.earlier, start = None, time.perf_counter()
    run = session.begin(None)
    with suppress(NoAnswerError, ProviderError):  # the record says which
        async with run, aclosing(run.ask(Question(task.prompt))) as events:
            async for _ in events:
                pass
    return Outcome(task, run.record, time.perf_counter() - start)


async def attempt_all(tasks: list[Task], flags: argparse.Namespace) -> list[Outcome]:
    outcomes = []
    options = Options.parse(vars(flags) | {"mounts": ["."], "skills": False, "history": False})
    async with aclosing(Session(options)) as session:
        print(f"{session.model.endpoint.provider} {session.model.endpoint.model}")
        for task in tasks:
            outcomes.append(done := await attempt(task, session))
            said = inert(" ".join((done.run.answer or done.run.error or "").split()))[:60]
            mark = "right" if done.is_right else "WRONG"
            took = f"{len(done.run.rounds):2} rounds {done.seconds:4.0f} s"
            print(f"{task.id:<8} {task.level:<8} {mark} {took}  {said}", flush=True)
            if flags.transcripts:
                record = {"task": vars(task), "right": done.is_right, **report(done.run)}
                print(json.dumps(record), file=flags.transcripts, flush=True)
    return outcomes


def summary(title: str, outcomes: list[Outcome]) -> str:
    parts = [
        f"{sum(each.is_right for each in outcomes)} of {len(outcomes)} right",
        f"{mean(len(each.run.rounds) for each in outcomes):.1f} rounds",
        f"{mean(each.seconds for each in outcomes):.1f} s a task",
        *spending(sum((each.run.usage for each in outcomes), Usage())),
    ]
    return f"{title:<8} {' · '.join(parts)}"


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("tasks", nargs="?", type=Path, help="JSON lines; by default, tasks.py's")
    source.add_argument("--held-out", action="store_true", help="ask held_out.py's tasks")
    parser.add_argument(
        "--data", type=Path, help="the folder to mount; by default, data/ beside them"
    )
    for flag in ("--provider", "--model", "--base-url"):
        parser.add_argument(flag)
    parser.add_argument("--max-rounds", type=int, default=LoopOptions.max_rounds)
    parser.add_argument("--only", nargs="+", metavar="ID_OR_LEVEL")
    parser.add_argument("--transcripts", type=argparse.FileType("w"), metavar="FILE")
    return parser.parse_args()


def main() -> None:
    flags = parse_flags()
    with tempfile.TemporaryDirectory() as scratch:
        write = held_out.write_tasks if flags.held_out else write_tasks
        file = flags.tasks or write(Path(scratch))
        tasks = [e for e in read_tasks(file) if not flags.only or {e.id, e.level} & {*flags.only}]
        if not tasks:
            raise UsageError("There are no such tasks.")
        with chdir(flags.data or file.parent / "data"):
            outcomes = asyncio.run(attempt_all(tasks, flags))
    print()
    for level in dict.fromkeys(each.level for each in tasks if each.level != "all"):
        print(summary(level, [each for each in outcomes if each.task.level == level]))
    print(summary("all", outcomes))


if __name__ == "__main__":
    try:
        main()
    except (UsageError, OSError) as error:
        sys.exit(str(error))
