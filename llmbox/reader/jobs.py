"""All that the reader can be asked to do. Each imports its format when it is first needed."""

import json
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from llmbox.formats import lines
from llmbox.formats.content import MAX_WHOLE_MB, PIECE_SIZE, Part, gathered, too_large
from llmbox.formats.options import TableOptions
from llmbox.reader import log_jobs
from llmbox.reader.order import Order

if TYPE_CHECKING:
    from llmbox.sql.running import Execution


def _pieces(order: Order) -> Iterator[Part]:
    for content in order.files():
        if order.arguments.get("whole") and (content.size or 0) > MAX_WHOLE_MB << 20:
            raise too_large(content.name, "array", "fs.lines(path)")
        pieces = content.unpacked() if order.arguments["unpack"] else content.raw()
        yield from (Part(each, is_text=False) for each in pieces if each)


def _whole(order: Order) -> Iterator[Part]:
    for content in order.files():
        yield from map(Part, content.whole(order.arguments["encoding"], order.arguments["instead"]))


def _members(order: Order) -> Iterator[Part]:
    """The body is JSON."""
    found: Any = []
    for content in order.contents():
        archive, question = order.archive(content), order.arguments["question"]
        if question == "glob":
            found += [[each.path, not each.stored] for each in archive.matches()]
        elif question == "list":
            found = archive.listing()
        else:
            stored = archive.named().stored
            found = stored and [stored.size, stored.mtime]
    yield Part(json.dumps(found).encode())


def _start(order: Order) -> Iterator[Part]:
    """At least `size` bytes of text, if there are as many."""
    for content in order.files():
        left = order.arguments["size"]
        for text in content.utf8(content.unpacked(), None):
            yield Part(text)
            if (left := left - len(text)) <= 0:
                break


def _lines(order: Order) -> Iterator[Part]:
    reading = lines.Reading(**order.arguments["options"])
    for batch in order.batches():
        texts = (
            text
            for content in order.sources(batch, reading.is_grep)
            for text in reading.text(content)
        )
        for text in texts if "piped" in order.arguments else gathered(texts):
            yield Part(text, "lines")


def _rows(order: Order) -> Iterator[Part]:
    from llmbox.formats import tables

    options = TableOptions(**order.arguments["options"])
    for file in order.contents():
        for content in order.tables(file):
            yield Part(b"")  # so that the parent can name the file, if it is the reader's last
            yield from tables.rows(content, options)


def _data(order: Order) -> Iterator[Part]:
    from llmbox.formats import documents

    for content in order.files():
        text = documents.as_json(content, order.arguments["format"], order.arguments["encoding"])
        yield Part(text.encode())


def _sql_sources(order: Order) -> Iterator[Part]:
    from llmbox.sql.queries import Query

    sources = [each.sources for each in Query(order.inputs()[0].decode()).tables]
    yield Part(json.dumps(sources).encode())


def _execution(order: Order, query: str) -> "Execution":
    from llmbox.formats.duck.database import Room
    from llmbox.sql.queries import Query
    from llmbox.sql.running import Execution

    room = Room(order.arguments["max_memory"], order.arguments["scratch"])
    return Execution(Query(query), room, order.account, order.keep_open)


def _sql(order: Order) -> Iterator[Part]:
    query, parameters = order.inputs()
    with _execution(order, query.decode()) as execution:
        for file in order.contents():
            for content in order.tables(file):
                yield Part(b"")
                execution.add(file.group, content)
        yield from execution.result(json.loads(parameters))


def _encode(order: Order) -> Iterator[Part]:
    import tempfile

    from llmbox.formats import exports

    layout = exports.Layout(**json.loads(order.inputs()[0]))
    tempfile.tempdir = order.arguments["scratch"]  # openpyxl keeps a sheet there
    for batch in order.batches():
        content, old = next(batch), next(batch, None)
        old = old if old and old.size else None
        if layout.format in ("csv", "tsv"):
            pieces = gathered(exports.delimited(content, layout, old))
            yield from (Part(each, is_text=False) for each in pieces)
            continue
        with tempfile.NamedTemporaryFile() as made:
            if layout.format == "xlsx":
                from llmbox.formats import workbook_writing

                workbook_writing.write(content, layout, old, made.name)
            else:
                with _execution(order, "from rows") as execution:
                    execution.copy(content, made.name)
            while piece := made.read(PIECE_SIZE):
                yield Part(piece, is_text=False)


def _ignored(order: Order) -> Iterator[Part]:
    from llmbox.formats import gitignore

    files = list(zip(order.arguments["depths"], order.inputs(), strict=True))
    folder, entries = order.arguments["folder"], order.arguments["entries"]
    yield Part(bytes(gitignore.covers(files, [*folder, name], kind) for name, kind in entries))


def _edit(order: Order) -> Iterator[Part]:
    from llmbox.formats import editing

    data, old, new = order.inputs()
    path, encoding = order.arguments["path"], order.arguments["encoding"]
    texts = (each.decode(errors="surrogatepass") for each in (old, new))
    start, end, replacement = editing.edit(path, data, next(texts), next(texts), encoding)
    yield Part(replacement, [start, end], is_text=False)


def _diff(order: Order) -> Iterator[Part]:
    from llmbox.formats import diffs

    before, after = order.inputs()
    make = diffs.coarse if order.arguments["coarse"] else diffs.unified
    old_name, new_name = order.arguments["names"]
    text = make(old_name, new_name, before, after)
    yield Part((text or "").encode(errors="replace"), text is not None)


def _preview(order: Order) -> Iterator[Part]:
    from llmbox.reader import preview

    return preview.run(order)


JOBS: dict[str, Callable[[Order], Iterator[Part]]] = {
    "pieces": _pieces,
    "whole": _whole,
    "members": _members,
    "start": _start,
    "lines": _lines,
    "log_heads": log_jobs.heads,
    "log_lines": log_jobs.lines,
    "excerpts": log_jobs.excerpts,
    "resume": log_jobs.resume,
    "new_lines": log_jobs.new_lines,
    "rows": _rows,
    "data": _data,
    "sql_sources": _sql_sources,
    "sql": _sql,
    "encode": _encode,
    "ignored": _ignored,
    "edit": _edit,
    "diff": _diff,
    "preview": _preview,
}
