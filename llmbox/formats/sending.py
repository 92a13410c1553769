"""A table as parts for reading/rows.js. The kind of a part says what its body is:

names     JSON: the columns, until further notice
numbers   JSON: for each column that Number() would misread, its decimal mark and its units
lists     JSON: rows, each a list of cells
run       a `Run`, whose width is the part's value
values    JSON: rows, each a list of values of any type
records   JSON: the rows themselves
"""

from collections.abc import Iterator
from itertools import zip_longest

from llmbox.errors import CallError
from llmbox.formats import tables
from llmbox.formats.cells.columns import Column, Custom, Verdict, shown_decimal
from llmbox.formats.cells.wording import advice, repair
from llmbox.formats.parts import (
    SEPARATOR,
    Cells,
    JsonLines,
    Names,
    Piece,
    Records,
    Run,
    TableOptions,
    compact,
)
from llmbox.reader.job import Part
from llmbox.sources.content import Content

# How far ahead the columns are judged before any row is given: in bytes of runs, or a sixteenth as
# many of other rows, which are that much slower to read.
LOOKAHEAD = 32 << 20


class Sender:
    """For all the files of one call, whose headings may differ in letter case."""

    def __init__(self, options: TableOptions) -> None:
        self._options = options
        self._spellings: dict[str, str] = {}

    def parts(self, content: Content) -> Iterator[Part]:
        survey, pieces = _Survey(self._options), tables.rows(content, self._options)
        held, room, failure = [], LOOKAHEAD, None
        try:
            for piece in pieces:
                survey.add(piece := self._renamed(piece))
                held += (new := [*_parts(piece)])
                room -= sum(len(each.body) for each in new) * (1 if isinstance(piece, Run) else 16)
                if room < 0 or not survey.is_wanted:
                    break
        except CallError as error:
            failure = error
        if room < 0 and any(each.is_ambiguous for each in survey.verdicts().values()):
            survey = _Survey(self._options)
            for piece in tables.rows(content.again(), self._options):
                survey.add(self._renamed(piece))
        yield from survey.news(content)
        yield from held
        if failure:
            raise failure
        for piece in map(self._renamed, pieces):
            survey.add(piece)
            yield from survey.news(content)
            yield from _parts(piece)

    def _renamed(self, piece: Piece) -> Piece:
        if not isinstance(piece, Names) or self._options.raw:
            return piece
        own = {*piece.names}
        usual = (self._spellings.setdefault(name.lower(), name) for name in piece.names)
        names = [old if new in own else new for old, new in zip(piece.names, usual, strict=True)]
        return piece._replace(names=names) if len({*names}) == len(names) else piece


def _parts(piece: Piece) -> Iterator[Part]:
    if isinstance(piece, Names):
        yield Part(compact(piece.names).encode(), "names")
    elif isinstance(piece, Cells):
        yield Part(compact(piece.rows).encode(), "lists")
    elif isinstance(piece, Run):
        yield Part(piece.cells, "run", piece.width)
    elif isinstance(piece, JsonLines):
        from llmbox.formats.json.lines import checked

        yield from (Part(each.json, "records") for each in checked(piece))
    else:
        yield Part(piece.json, "records" if isinstance(piece, Records) else "values")


class _Survey:
    """Watches the columns that may be numbers."""

    def __init__(self, options: TableOptions) -> None:
        self._options, self._delimiter = options, ""
        self._all: dict[str, Column] = {}
        self._current: list[Column] = []
        self._told: dict[str, Verdict] = {}
        self._known = 0  # how many kinds of cells had been met when it last decided
        self.is_wanted = False

    def add(self, piece: Piece) -> None:
        if isinstance(piece, Names) and piece.delimiter is not None and not self._options.raw:
            self._current = [
                self._all.get(x) or self._all.setdefault(x, Column(x)) for x in piece.names
            ]
            self._delimiter, self.is_wanted = piece.delimiter, True
        watched = {at: x for at, x in enumerate(self._current) if not (x.is_text or x.spellings)}
        if isinstance(piece, Run) and watched:
            cells = piece.cells.split(SEPARATOR)
            for at in (each for each in watched if each < piece.width):
                watched[at].add_all(cells[at : -1 : piece.width])
        elif isinstance(piece, Cells) and watched:
            for at, texts in enumerate(zip_longest(*piece.rows, fillvalue="")):
                if at in watched:
                    watched[at].add_all([each.encode() for each in texts])
                    watched[at].stored.add(() if self._delimiter else texts)

    def verdicts(self) -> dict[str, Verdict]:
        custom = Custom(self._options.decimal, shown_decimal(self._all.values()), self._delimiter)
        return {name: x.verdict(custom) for name, x in self._all.items() if x.figures}

    def news(self, content: Content) -> Iterator[Part]:
        known = sum(
            len(x.figures) + len(x.missing) + len(x.counts) + len(x.stored.currencies)
            for x in self._all.values()
        )
        if known == self._known:
            return
        self._known, verdicts = known, self.verdicts()
        for name, verdict in verdicts.items():
            told = self._told.get(name, Verdict(""))
            if verdict.flaw and not told.flaw:
                content.warn(
                    "columns that are not all numbers", advice(name, verdict, in_sql=False)
                )
            elif verdict.is_converted and not told.is_converted:
                content.remark("columns read as numbers", repair(self._all[name], verdict))
        self._told = verdicts
        converted = {
            k: [x.decimal, self._all[k].units] for k, x in verdicts.items() if x.is_converted
        }
        yield Part(compact(converted).encode(), "numbers")
