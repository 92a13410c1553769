"""How a run ends: a receipt on stderr, and with --json, everything on stdout."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import typer

from llmbox.cli.render.streams import complain, write, write_data
from llmbox.errors import UsageError
from llmbox.history.record import Record
from llmbox.outcomes import Usage
from llmbox.runs import receipts
from llmbox.runs.run import Run
from llmbox.system.wording import count, dollars

_reported = False


@contextmanager
def ending(run: Run, quiet: bool, as_json: bool) -> Iterator[dict[str, Any]]:
    """Yields a place for fields that should replace the record's own in the JSON."""
    instead: dict[str, Any] = {}
    try:
        yield instead
    except UsageError:  # before the model was reached, there is nothing to give a receipt for
        quiet = quiet or (not run.record.rounds and run.record.usage == Usage())
        raise
    finally:
        for problem in run.problems:
            complain(problem)
        if not quiet and (run.record.rounds or run.record.messages):
            write(sys.stderr, receipt_line(run.record) + "\n")
        if as_json:
            print_json(receipts.report(run.result) | instead)
    if run.lost_report:
        raise typer.Exit(2)


def print_json(report: object) -> None:
    global _reported
    _reported = True
    for piece in _in_json(report):
        write_data(piece.replace("\x7f", "\\u007f"))
    write_data("\n")


def _in_json(value: object) -> Iterator[str]:
    """An iterator of texts is one string, which need never be whole in memory."""
    if isinstance(value, Iterator):
        yield from chain('"', (json.dumps(each)[1:-1] for each in value), '"')
    elif not _has_iterator(value):
        yield json.dumps(value)
    elif isinstance(value, dict):
        for number, (key, each) in enumerate(value.items()):
            yield f"{', ' if number else '{'}{json.dumps(key)}: "
            yield from _in_json(each)
        yield "}"
    elif isinstance(value, list):
        for number, each in enumerate(value):
            yield ", " if number else "["
            yield from _in_json(each)
        yield "]"


def _has_iterator(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_iterator, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Iterator)


def report_early_failure(arguments: list[str], message: str) -> None:
    """--json promises an object even when there never was a run."""
    if "--json" in arguments and not _reported:
        print_json(receipts.report(Record(error=message)))


def receipt_line(run: Record) -> str:
    parts = [count(len(run.rounds), "round"), *receipts.summaries(run.receipt)]
    parts += spending(run.usage) if run.model or run.usage != Usage() else []
    return f"Run {run.id}: {' · '.join(parts)}"


def spending(used: Usage) -> list[str]:
    tokens = f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out"
    return [tokens] if used.cost_usd is None else [tokens, dollars(used.cost_usd)]
