"""The rows that fs.rows leaves out must not be lost when a script writes the others back."""

from llmbox.errors import CallError
from llmbox.formats.grid.grid import CellsOf, Grid, totals_of
from llmbox.formats.grid.headers import Numbered, filled
from llmbox.formats.parts import Names, Run, TableOptions
from llmbox.notes import Tally
from llmbox.sources.content import Content
from llmbox.system.wording import quoted


def label_of(cells: list[str]) -> str:
    """By which it is seen whether a script has written such a row itself."""
    return cells[0] or "".join(cells[1:2])


def left_out(old: Content, options: TableOptions, cells_of: CellsOf) -> list[Numbered]:
    """Those below the header, of a source that gives no runs."""
    content = old.again()
    grid = Grid(content, cells_of(content, options), options)
    items = totals_of(content, options, cells_of, Tally()).without(iter(grid))
    given = {each[0] for each in items if not isinstance(each, Names | Run)}
    rows = (each for each in cells_of(old.again(), options) if not isinstance(each, Run))
    return [x for x in rows if x[0] > grid.header_line and x[0] not in given and filled(x[1])]


def would_lose(content: Content, line: int, cells: list[str]) -> CallError:
    row = quoted(", ".join(filter(None, cells)))
    return content.error(
        "EINVAL",
        f"it was not written, since its row {line} ({row}) is not among the new rows and would be"
        " lost. Write that row too ({raw: true} reads it), write another file,"
        " or fs.remove this one first",
    )
