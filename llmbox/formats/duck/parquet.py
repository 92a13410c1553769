"""A Parquet file's rows."""

from collections.abc import Iterator

from llmbox.formats.content import Content, Part
from llmbox.formats.duck import results
from llmbox.formats.duck.database import Room, connect, literal
from llmbox.formats.duck.served import File, Served

_MEGABYTES = 1 << 20  # the reader's own cap comes first


def rows(content: Content) -> Iterator[Part]:
    served, file = Served(), File(content)
    content.account.read_up_to(content.name, file.size)
    query = f"from read_parquet([{literal(served.add(file))}], union_by_name = true)"
    with connect(Room(_MEGABYTES), served) as connection:
        for part, _ in results.parts(connection, query):
            yield part
