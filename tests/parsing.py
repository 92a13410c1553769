"""The table parsers with no sandbox around them, for tests that try thousands of inputs."""

import json

from llmbox.formats import tables
from llmbox.formats.parts import TableOptions
from llmbox.reader.report import ReadReport
from llmbox.sources.content import Content


def parsed(pieces, **options):
    return read(pieces, **options)[0]


def read(pieces, **options):
    """The rows, and the warnings."""
    return rows_of(Content("table", pieces, None, ReadReport()), **options)


def rows_of(content, **options):
    """As reading/rows.js takes the parts."""
    names, rows = [], []
    for body, kind, width, _ in tables.rows(content, TableOptions(**options)):
        if kind == "names":
            names = json.loads(body)
        elif kind == "records":
            rows += json.loads(body)
        else:
            cells = body.decode().split("\x1f")[:-1]
            lists = (
                json.loads(body) if kind == "lists" else zip(*[iter(cells)] * width, strict=True)
            )
            rows += [dict(zip(names, [*each, *[""] * len(names)], strict=False)) for each in lists]
    return rows, [note.text for note in content.report.news()["notes"]]
