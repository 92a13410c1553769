"""Leaves out a total, a subtotal or a mean, where the row's label and its arithmetic agree."""

import math
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice, product

from llmbox.formats.cells.figures import figure, value
from llmbox.formats.grid.notes import KEEP
from llmbox.formats.parts import SEPARATOR, Names, Run
from llmbox.notes import Tally, Topic
from llmbox.system.wording import on_line

Row = tuple[int, list[str]]  # its line, and its cells
Item = Names | Row | Run
Sums = dict[tuple[int, str], float]  # by column, under each decimal mark

# A label starts or ends with one of these.
WORDS = """total totals subtotal subtotals sum summe gesamt gesamtsumme zwischensumme insgesamt
    gesamtergebnis ergebnis totale totaal totalt totaux suma soma somme summa razem celkem toplam
    yhteensä overall all итого всего 合计 总计 小计 合計 総計 小計 합계""".split()  # noqa: SIM905
_MEANS = "average avg mean durchschnitt mittelwert moyenne promedio 平均".split()  # noqa: SIM905
WORDS += _MEANS
LONGEST_LABEL = 40

_WORD = "|".join(each for each in WORDS if each != "all")
_LABEL = rf"(?i)\W*(?:(?:{_WORD})(?:[ :(].*)?|.*[ -](?:{_WORD})|all(?: \w+)?)\W*"
_STATISTIC = r"(?i)\W*(count|anzahl|min|max|median|st(?:an)?d(?:ard)?\.? ?dev)(?:imum|iation)?\W*"
_MOST_STATISTICS = 6
_RECENT, _MARKS, _MOST_IN_VAIN = 500, 200, 50
_LEFT_OUT = Topic("skipped totals", KEEP, "remark")
_LABELLED = Topic(
    "rows kept that are labelled as a total, but are not the sum of the others",
    "Check whether they belong in a sum.",
)
_SUMS = Topic(
    "rows kept that are the sum of those above, but not labelled as a total",
    "Check whether they belong in a sum.",
)
DOUBTS = (_LABELLED, _SUMS)


class Totals:
    """`reread` gives the same items again. Rows are added up from that, and only if need be."""

    def __init__(self, reread: Callable[[], Iterator[Item]], tally: Tally) -> None:
        self._reread, self._tally = reread, tally
        self._recent: deque[list[str]] = deque(maxlen=_RECENT)  # of the rows that came singly
        self._count = 0  # of all the rows so far
        self._dropped: set[int] = set()  # by their places among them
        self.left_out: deque[Row] = deque(maxlen=_RECENT)  # the latest of those
        self._in_vain = 0
        self._adder: _Adder | None = None
        self._marks: list[tuple[Sums, int]] = [({}, 0)]  # the sums and the count, at each total

    def without(self, items: Iterator[Item]) -> Iterator[Item]:
        last: Row | None = None
        following: list[Item] = []  # that was taken to see whether the table goes on
        while item := following.pop() if following else next(items, None):
            if isinstance(item, Run):
                self._count += item.rows
            elif not isinstance(item, Names):
                if (
                    self._count - 1 in self._dropped
                    and _is_statistic(item)
                    and self._may_hold(item[1])
                ):
                    following = [*reversed([*following[::-1], *islice(items, _MOST_STATISTICS)])]
                    if len(following) < _MOST_STATISTICS and all(map(self._sums_up, following)):
                        self._drop(item, item[1][0])
                        last = None
                        continue
                if (label := self._label(item[1])) is not None:
                    following = following or [*islice(items, 1)]
                    if self._is_total(item, label, is_last=not following):
                        self._drop(item, label)
                        last = None
                        continue
                self._recent.append(item[1])
                self._count, last = self._count + 1, item if label is None else None
            yield item
        if last and self._count > 3:
            self._doubt(last)

    def _drop(self, row: Row, label: str) -> None:
        self._tally.add(_LEFT_OUT, on_line(row[0], label or ",".join(row[1])))
        self._dropped.add(self._count)
        self.left_out.append(row)
        self._count += 1

    def _may_hold(self, cells: list[str]) -> bool:
        """A least or greatest value is in some row above, since Max may also be a person."""
        if not re.match(r"(?i)\W*m(in|ax)", cells[0]):
            return True
        amounts = {(at, value(x, ".")) for at, x in enumerate(cells) if figure(x)}
        is_whole = len(self._recent) + len(self._dropped) == self._count
        above = ((at, value(x, ".")) for row in self._recent for at, x in enumerate(row))
        return not is_whole or not amounts.isdisjoint(above)

    def _sums_up(self, item: Item) -> bool:
        """Whether it belongs in the few rows of statistics that can follow a table's last total."""
        return not isinstance(item, Names | Run) and bool(
            _is_statistic(item) or self._label(item[1])
        )

    def _label(self, cells: list[str]) -> str | None:
        """Empty for bare numbers, where the other rows have a name. None for an ordinary row."""
        first, second = cells[0], cells[1] if len(cells) > 1 else ""
        if first and second and not (_may_be_label(first) or _may_be_label(second)):
            return None
        filled = [each for each in cells if each]
        texts = [each for each in filled if not figure(each)]
        if len(texts) == len(filled):
            return None
        if label := next(filter(_may_be_label, filled[:2]), None):
            return label if label == filled[0] or len(texts) <= 2 else None
        is_bare = (
            not first and self._recent and self._recent[-1][0] and not any(map(_has_words, texts))
        )
        return "" if is_bare else None

    def _is_total(self, row: Row, label: str, is_last: bool) -> bool:
        line, cells = row
        if self._in_vain > _MOST_IN_VAIN and not (self._dropped or is_last):
            is_sum = False
        elif not self._recent:
            is_sum = _agrees(cells, *self._sum_of_the_rest(), needs_most=False)
        else:
            is_sum = self._is_sum_of_those_above(cells, label, is_last)
        self._in_vain += not is_sum
        is_plain = label and not label.lower().startswith("all")
        if _is_of_a_mean(label):  # "Average wait" is often a row like any other
            is_plain = is_last or self._count - 1 in self._dropped
        if not is_sum and (is_plain or (is_last and not label)):
            self._tally.add(_LABELLED, on_line(line, label or ",".join(cells)))
        return is_sum

    def _is_sum_of_those_above(self, cells: list[str], label: str, is_last: bool) -> bool:
        """Of all, of those since an earlier total, or of those with the same name as the last."""
        sums, count = self._sums_so_far()
        group, name = [], self._recent[-1][0]
        for above in reversed(self._recent):
            if above[0] != name:
                break
            group.append(above)
        is_sure = bool(label) and (
            is_last or bool(self._dropped) or f"{name} " in f"{cells[0]} {label} "
        )
        spans = [(_minus(sums, before), count - n) for before, n in reversed(self._marks)]
        spans.append((_summed(group), len(group)))
        if _is_of_a_mean(label):
            return is_sure and any(_is_mean(cells, part, rows) for part, rows in spans if rows > 2)
        is_found = any(
            _agrees(cells, part, rows, needs_most=not label)
            for part, rows in spans
            if rows >= (1 if is_sure else 2)
        )
        if is_found:
            self._marks = [self._marks[0], *self._marks[1:][-_MARKS:], (sums, count)]
        return is_found

    def _sums_so_far(self, leave_out: int = 0) -> tuple[Sums, int]:
        count = self._count - leave_out - len(self._dropped)
        if len(self._recent) - leave_out == count and not self._adder:
            return _summed([*self._recent][:count]), count
        self._adder = self._adder or _Adder(self._reread())
        return self._adder.up_to(self._count - leave_out, self._dropped), count

    def _sum_of_the_rest(self) -> tuple[Sums, int]:
        """For a total at the top."""
        items = (x for x in self._reread() if isinstance(x, Names | Run) or not self._label(x[1]))
        adder = _Adder(items)
        return (adder.up_to(math.inf, set()), adder.count) if self._count == 0 else ({}, 0)

    def _doubt(self, last: Row) -> None:
        """A last row with an ordinary label may still be a total."""
        line, cells = last
        others = _summed([*self._recent][:-1])
        amounts = {at: value(x, ".") for at, x in enumerate(cells) if at and figure(x)}
        is_large = all(
            x and abs(x) >= abs(others.get((at, "."), 0)) * 0.999 for at, x in amounts.items()
        )
        if (
            amounts
            and is_large
            and _agrees(cells, *self._sums_so_far(leave_out=1), needs_most=True)
        ):
            self._tally.add(_SUMS, on_line(line, ",".join(cells)))


class _Adder:
    """Follows behind the reading, adding up each row once."""

    def __init__(self, items: Iterator[Item]) -> None:
        self._items, self._rows = items, deque[list[str]]()
        self._sums: Sums = {}
        self.count = 0

    def up_to(self, end: float, dropped: set[int]) -> Sums:
        while self.count < end:
            if self._rows:
                row = self._rows.popleft()
                _add(
                    self._sums,
                    enumerate([each] for each in row) if self.count not in dropped else (),
                )
                self.count += 1
            elif (item := next(self._items, None)) is None:
                break
            elif isinstance(item, Run):
                cells, width = item.cells.decode().split(SEPARATOR.decode())[:-1], item.width
                if self.count + item.rows > end or any(
                    self.count <= x < self.count + item.rows for x in dropped
                ):
                    self._rows.extend(cells[at : at + width] for at in range(0, len(cells), width))
                else:
                    numeric = {at for at, _ in self._sums}
                    _add(self._sums, ((at, cells[at::width]) for at in numeric if at < width))
                    self.count += item.rows
            elif not isinstance(item, Names):
                self._rows.append(item[1])
        return dict(self._sums)


def _may_be_label(cell: str) -> bool:
    return len(cell) <= LONGEST_LABEL and bool(re.fullmatch(_LABEL, cell))


def _is_of_a_mean(label: str) -> bool:
    words = {*re.findall(r"\w+", label.lower())}.intersection(WORDS) - {"all", "overall"}
    return bool(words) and words <= {*_MEANS}


def _is_statistic(row: Row) -> bool:
    label, *others = row[1]
    return bool(re.fullmatch(_STATISTIC, label)) and all(map(figure, filter(None, others)))


def _has_words(cell: str) -> bool:
    return any(map(str.isalnum, cell))


def _add(sums: Sums, columns: Iterable[tuple[int, list[str]]]) -> None:
    for at, cells in columns:
        with suppress(ValueError):
            plain = math.fsum(map(float, filter(None, cells)))
            joined = "".join(cells)
            is_whole = joined.replace("-", "").isdigit()
            if is_whole or (
                len(cells) > 1
                and math.isfinite(plain)
                and not re.search(r"\.\d{3}\b", " ".join(cells))
            ):
                for mark in ".," if is_whole else ".":
                    sums[at, mark] = sums.get((at, mark), 0) + plain
                continue
        for cell, mark in product(cells, ".,"):
            if (amount := value(cell, mark)) is not None:
                sums[at, mark] = sums.get((at, mark), 0) + amount


def _summed(rows: list[list[str]]) -> Sums:
    sums: Sums = {}
    for row in rows:
        _add(sums, enumerate([each] for each in row))
    return sums


def _minus(sums: Sums, before: Sums) -> Sums:
    return {key: amount - before.get(key, 0) for key, amount in sums.items()}


def _is_mean(cells: list[str], sums: Sums, rows: int) -> bool:
    """In some column, as far as its digits go."""
    return any(
        abs((value(cell, mark) or 0) - sums[at, mark] / rows) <= 0.5 / 10**size.scale + 1e-9
        for at, cell in enumerate(cells)
        if (found := figure(cell)) and re.search("[1-9]", cell)
        for mark, size in found.sizes.items()
        if (at, mark) in sums
    )


def _agrees(cells: list[str], sums: Sums, rows: int, needs_most: bool) -> bool:
    """Other columns may hold a mean or a rate. Each amount may have been rounded."""
    verdicts = []
    for at, cell in enumerate(cells):
        if (found := figure(cell)) and re.search("[1-9]", cell):
            slacks = {
                k: (x.scale > 0) * (0.5 + rows**0.5 / 2) / 10**x.scale
                for k, x in found.sizes.items()
            }
            verdicts.append(
                any(
                    math.isclose(
                        value(cell, mark) or 0,
                        sums.get((at, mark), 0),
                        rel_tol=1e-12,
                        abs_tol=slack + 1e-6,
                    )
                    for mark, slack in slacks.items()
                )
            )
    return rows > 0 and any(verdicts) and (not needs_most or 2 * sum(verdicts) >= len(verdicts))
