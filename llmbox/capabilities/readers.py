"""Gives a capability every reader, on a source of its own, and what those that write share."""

from llmbox.capabilities.protocol import Scope
from llmbox.history.changes import Changes
from llmbox.history.journal import Journal
from llmbox.reader.scratch import Loan, ScratchReaders
from llmbox.reading.host import DECLARATIONS, LIBRARIES, Readers
from llmbox.reading.kept_logs import KeptLogs
from llmbox.reading.queries import Queries
from llmbox.sources.source import Source


def readers_for(space: str, source: Source, scope: Scope) -> Readers:
    """Its guest side gets them from `readersOf(space)`, in reading/readers.js."""
    scope.declarations.append(DECLARATIONS.read_text("utf-8"))
    scope.libraries.extend(LIBRARIES)
    readers = Readers(space, source, scope.reader, queries_of(scope))
    scope.afterwords.append(readers.listed.after_script)
    return readers


def queries_of(scope: Scope) -> Queries:
    lender = scope.session.one(ScratchReaders)
    scratch = scope.run.one(Loan, lambda: lender.lend(scope.reader.max_memory)).reader
    if not (queries := scope.own.get(Queries)):
        queries = scope.own.hold(Queries(scratch, scope.session.one(KeptLogs)))
        scope.afterwords.append(queries.after_script)
    return queries


def changes_of(scope: Scope) -> Changes:
    """A run has one journal, so that one undo takes back all that it wrote."""
    return scope.run.one(
        Changes, lambda: Changes(Journal(scope.run_name, scope.folder, scope.complain))
    )
