"""Writes a script's rows as Parquet, with the types that a query would give them."""

import tempfile
from collections import deque
from collections.abc import Iterator
from functools import partial

from llmbox.formats.parts import Layout
from llmbox.reader.job import JobInput
from llmbox.sources.content import PIECE_SIZE, Content
from llmbox.sql.queries import Query
from llmbox.sql.running import Execution


def write(rows: Content, layout: Layout, old: Content | None, given: JobInput) -> Iterator[bytes]:
    with tempfile.NamedTemporaryFile(dir=given.scratch) as made:
        with Execution(Query("from $rows", ["rows"]), given, keeps_strings=True) as execution:
            deque(execution.add(rows), maxlen=0)
            execution.copy(made.name)
        yield from iter(partial(made.read, PIECE_SIZE), b"")
