"""A Parquet file's rows."""

from collections.abc import Iterator

from llmbox.duck import results
from llmbox.duck.database import MemoryBudget, connect, literal
from llmbox.duck.served import File, Served
from llmbox.formats.parts import TableOptions
from llmbox.reader.job import Part
from llmbox.sources.content import Content

_MEGABYTES = 1 << 20  # the reader's own cap comes first


def rows(content: Content, _: TableOptions) -> Iterator[Part]:
    served, file = Served(), File(content)
    content.report.read_up_to(content.name, file.size)
    query = f"from read_parquet([{literal(served.add(file))}], union_by_name = true)"
    with connect(MemoryBudget(_MEGABYTES), served) as connection:
        yield from (part for part, _cells in results.parts(connection, query))
