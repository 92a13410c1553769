"""What a CSV file hands on to the rows that replace it, so that a rewrite loses nothing."""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from llmbox.errors import CallError
from llmbox.formats.cells.columns import Column, Custom, shown_decimal
from llmbox.formats.cells.figures import figure, value
from llmbox.formats.csv import delimited
from llmbox.formats.csv.blocks import Blocks
from llmbox.formats.csv.dialect import NO_DELIMITER, sniff
from llmbox.formats.grid.grid import Grid, totals_of
from llmbox.formats.grid.headers import Numbered
from llmbox.formats.grid.rewriting import label_of, would_lose
from llmbox.formats.parts import SAMPLE_SIZE, Layout, Names, Run, TableOptions, as_text
from llmbox.notes import Tally
from llmbox.sources.content import Content
from llmbox.sources.text import WIDE_MARKS, Decoder

_QUOTED, _LINE_END = re.compile(r'"[^"]*"'), re.compile(r"\r\n|[\r\n]")
_SEPARATOR_LINE = re.compile(r"sep=(.)\r?\n")
_MOST_SPELLINGS = 100_000  # for a column. Other numbers are written as its first one is
_DIGITS = re.compile(r"[-\u2212(]*[\d.,](?:[\d.,' \xa0\u202f\u2019]*\d)?\)?")


class Style(NamedTuple):
    delimiter: str
    line_end: str = "\n"
    mark: str = ""  # of the byte order
    separator_line: str = ""  # Excel's, which names the delimiter
    encoding: str | None = "utf-8"  # None if the old file is not UTF-8, and none was named
    is_inherited: bool = False


def style_of(old: Content | None, layout: Layout) -> Style:
    usual = "," if layout.ending == "csv" else "\t"
    decoder = Decoder(layout.encoding)
    if not old:
        is_wide = decoder.encoding.name.startswith("utf-16")
        return Style(usual, mark="\ufeff" * is_wide, encoding=decoder.encoding.name)
    head, sample = old.head(SAMPLE_SIZE), ""
    for piece in old.unpacked():  # all of it, since the only odd byte may be its last
        text = decoder.decode(piece)
        sample += text[: SAMPLE_SIZE - len(sample)]
    sample += decoder.decode(b"", final=True)
    mark = "\ufeff" * head.startswith((codecs.BOM_UTF8, *WIDE_MARKS))
    line_end = found[0] if (found := _LINE_END.search(_QUOTED.sub("", sample))) else "\n"
    named = _SEPARATOR_LINE.match(sample)
    delimiter = named[1] if named else sniff(sample, TableOptions()).delimiter
    delimiter = usual if delimiter == NO_DELIMITER else delimiter
    encoding = None if decoder.lossy and not layout.encoding else decoder.encoding.name
    return Style(delimiter, line_end, mark, named[0] if named else "", encoding, is_inherited=True)


class _Numbers:
    """Writes the numbers that fs.rows made of a column as the file had them."""

    def __init__(self, column: Column, decimal: str, cells: Counter[str]) -> None:
        self._decimal = decimal
        self._known = {value(cell, decimal): cell for cell, _ in reversed(cells.most_common())}
        example = next(iter(column.figures.values()))[0]
        self._around = _DIGITS.split(example, maxsplit=1)

    def __call__(self, number: float | None) -> str:
        if number is None or number in self._known:
            return self._known.get(number, "")
        before, after = (each.strip("-+()\u2212") for each in self._around)
        digits = as_text(abs(number)).replace(".", self._decimal)
        return f"{'-' * (number < 0)}{before}{digits}{after}"


class OldTable:
    """If its columns stay, `above` is its title, header and units, and `below` gives the rest."""

    def __init__(self, old: Content | None, layout: Layout) -> None:
        self.above: str | None = None
        self._below: list[tuple[int, str]] = []  # lines, with their numbers
        self._numbers: dict[str, _Numbers] = {}
        self._decimal = "."
        self._totals: list[Numbered] = []
        self._labels: set[str] = set()  # of the totals, that the new rows have not repeated
        self._digests = Counter[int]()  # of each column's cells in any order: the old less the new
        if old:
            with suppress(CallError):  # what cannot be read has nothing to hand on
                self._read(old, layout)

    def spelled(self, name: str, given: Any) -> str | None:
        if name in self._numbers and (given is None or type(given) in (int, float)):
            return self._numbers[name](given)
        return as_text(given).replace(".", self._decimal) if type(given) is float else None

    def note_written(self, cells: list[str]) -> None:
        if self._totals:
            self._labels.difference_update(cells[:2])
            self._digests.subtract({at: hash(cell) for at, cell in enumerate(cells)})

    def below(self, content: Content) -> str:
        """A last total stays if what it adds up is unchanged. Raises if a total would be lost."""
        lines = dict(self._below)
        for number, cells in self._totals:
            is_true = not any(self._digests[at] for at, x in enumerate(cells) if figure(x))
            if label_of(cells) not in self._labels:
                lines.pop(number, None)
            elif not (is_true and number in lines):
                raise would_lose(content, number, cells)
        return "".join(lines.values())

    def _read(self, old: Content, layout: Layout) -> None:
        options, content = TableOptions(encoding=layout.encoding), old.again()
        source, comments = delimited.cells_of(content, options), dict[int, str]()
        source.on_comment = comments.__setitem__
        totals = totals_of(content, options, delimited.cells_of, Tally())
        names, first, end = list[str](), 0, 0
        cells = defaultdict[str, Counter[str]](Counter)
        for item in totals.without(iter(Grid(content, source, options))):
            if isinstance(item, Names):
                if (names := item.names) and {*names}.isdisjoint(layout.columns):
                    return
                continue
            if isinstance(item, Run):
                texts = item.cells.decode().split("\x1f")[:-1]
                columns = [texts[at :: item.width] for at in range(item.width)]
            else:
                columns = [[each] for each in item[1]]
                first = first or item[0]
                end = item[0] + len(_LINE_END.findall(" ".join(item[1])))
            for at, (name, texts) in enumerate(zip(names, columns, strict=False)):
                self._digests[at] += sum(map(hash, texts))
                if len(cells[name]) < _MOST_SPELLINGS:
                    cells[name].update(texts)
        self._learn_numbers(cells, source.delimiter)
        if not layout.is_rewrite:
            return
        self._totals = [*totals.left_out]
        self._labels = {label_of(cells) for _, cells in self._totals}
        if first and names == layout.columns:
            lines = [(n, x) for n, x in _lines(old.again(), layout) if not first <= n <= end]
            self.above = "".join(line for number, line in lines if number < first)
            self._below = [each for each in comments.items() if first < each[0] < end]
            self._below += [each for each in lines if each[0] > end]

    def _learn_numbers(self, cells: dict[str, Counter[str]], delimiter: str) -> None:
        columns = {name: Column(name) for name in cells}
        for name, column in columns.items():
            column.add_all([each.encode() for each in cells[name]])
        custom = Custom(None, shown_decimal(columns.values()), delimiter)
        self._decimal = custom.shown or "."
        for name, column in columns.items():
            if (verdict := column.verdict(custom)).is_converted and column.figures:
                self._numbers[name] = _Numbers(column, verdict.decimal, cells[name])


def _lines(content: Content, layout: Layout) -> Iterator[tuple[int, str]]:
    text = Blocks(content, content.utf8(content.unpacked(), layout.encoding))
    return enumerate(iter(text.next_line, ""), 1)
