import shutil
import sys
from typing import Annotated

import typer

from llmbox.cli.flags import Report, RunId
from llmbox.cli.render.ending import print_json, receipt_line
from llmbox.cli.render.evidence import evidence_lines, untraced_lines
from llmbox.cli.render.streams import say
from llmbox.config.folders import input_history_file
from llmbox.errors import UsageError
from llmbox.history import store
from llmbox.history.record import Record
from llmbox.redaction.redactor import Redactor
from llmbox.redaction.vault import Vault
from llmbox.runs import receipts
from llmbox.runs.options import Options
from llmbox.sandbox import rounds
from llmbox.system.wording import count, when


def history(
    run: RunId = None,
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=1, metavar="N", help="How many to list.")
    ] = 20,
    delete: Annotated[bool, typer.Option("--delete", help="Delete the run with that ID.")] = False,
    delete_all: Annotated[bool, typer.Option("--delete-all", help="Delete every run.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
    report: Report = None,
) -> None:
    """List past runs, or show one. The start of an ID is enough."""
    if (delete and not run) or (delete_all and run):
        raise UsageError("Give an ID with --delete, or --delete-all alone.")
    if report is not None:
        if not run or delete or as_json:
            raise UsageError("Give an ID with --report, and neither --delete nor --json.")
        from llmbox.runs.reports.file import ReportFile

        redactor = Redactor(Options.parse({}).redaction, Vault())
        ReportFile(report).write(store.load(run), redactor)
    elif delete or delete_all:
        say(f"Deleted {count(store.delete(run), 'run')}.")
        if delete_all:
            input_history_file().unlink(missing_ok=True)
    elif run:
        found = store.load(run)
        asked = {"prompt": found.prompt, "provider": found.provider, "model": found.model}
        print_json(receipts.report(found) | asked) if as_json else say(_describe(found))
    elif as_json:
        print_json([vars(each) for each in store.recent(limit)])
    else:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        lines = (summary_line(each)[:width] for each in store.recent(limit))
        say("\n".join(lines) or "No runs yet.")


def summary_line(run: store.Summary) -> str:
    return f"{run.id}  {when(run.started)}  {run.outcome:<13}  {run.title}"


def _describe(run: Record) -> str:
    model = f", {run.provider} {run.model}" if run.model else ""
    parts = [f"{when(run.started)}, in {run.folder}{model}"]
    parts += [f"--- question\n{run.prompt}"] if run.prompt else []
    parts += rounds.describe(run.rounds)
    parts += [f"--- answer\n{run.answer}"] if run.prompt and run.answer else []
    evidence = evidence_lines(run.citations) + untraced_lines(run.untraced)
    parts += ["--- evidence", *evidence] if evidence else []
    parts += [f"--- failed\n{run.error}"] if run.prompt and run.error else []
    parts += receipts.descriptions(run.receipt, stories=True)
    parts += ["--- receipt", receipt_line(run), *receipts.descriptions(run.receipt, stories=False)]
    return "\n".join(parts)
