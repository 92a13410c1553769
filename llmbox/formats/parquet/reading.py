"""A Parquet file's rows."""

from collections.abc import Iterator

from llmbox.duck import results
from llmbox.duck.database import MemoryBudget, connect, literal
from llmbox.duck.served import File, Served
from llmbox.formats.parts import Names, Piece, TableOptions, Values
from llmbox.sources.content import Content

_MEGABYTES = 1 << 20  # the reader's own cap comes first


def rows(content: Content, _: TableOptions) -> Iterator[Piece]:
    served, file = Served(), File(content)
    content.report.read_up_to(content.name, file.size)
    query = f"from read_parquet([{literal(served.add(file))}], union_by_name = true)"
    with connect(MemoryBudget(_MEGABYTES), served) as connection:
        names, batches = results.rows(connection, query)
        yield Names(names)
        yield from (Values(text) for text, _count in batches)
