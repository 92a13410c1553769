"""The table parsers with no sandbox around them, for tests that try thousands of inputs."""

import json

from llmbox.formats import tables
from llmbox.formats.json import lines
from llmbox.formats.parts import Cells, JsonLines, Names, Records, TableOptions
from llmbox.reader.report import ReadReport
from llmbox.sources.content import Content


def parsed(pieces, **options):
    return read(pieces, **options)[0]


def read(pieces, **options):
    """The rows, and the notes."""
    return rows_of(Content("table", [*pieces], None, ReadReport()), **options)


def rows_of(content, **options):
    """With every cell as text."""
    names, rows = [], []
    for piece in tables.rows(content, TableOptions(**options)):
        if isinstance(piece, Names):
            names = piece.names
        elif isinstance(piece, Records | JsonLines):
            batches = [piece] if isinstance(piece, Records) else lines.checked(piece)
            rows += [record for each in batches for record in json.loads(each.json)]
        else:
            cells = [] if isinstance(piece, Cells) else piece.cells.decode().split("\x1f")[:-1]
            lists = (
                piece.rows
                if isinstance(piece, Cells)
                else zip(*[iter(cells)] * piece.width, strict=True)
            )
            rows += [dict(zip(names, [*each, *[""] * len(names)], strict=False)) for each in lists]
    return rows, [note.text for note in content.report.news()["notes"]]
