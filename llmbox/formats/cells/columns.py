"""Decides a column's type from its cells, its heading and the columns beside it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from llmbox.formats.cells import dates
from llmbox.formats.cells.figures import Figure, Size, Stored, figure
from llmbox.system.wording import quoted, some

# In a column of text, only these mean that there is no value. "-" or "none" may be one there.
NEVER_TEXT: tuple[str, ...] = ("N/A", "n/a", "NULL", "\\N")
NEVER_TEXT += ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
TRIAL = 200  # cells, after which a column that is mostly text is text

_MISSING = (
    r"(?i)n/?[ad]|n\.[ad]\.?|k\. ?a\.|null|\(?none\)?|nil|nan|nat|-?inf(inity)?|missing|unknown"
    r"|tbd|\\n|not (available|applicable)|no data|\(blank\)|<na>|[$€£]? *[-\u2013\u2014]{1,3}"
    r"|\.{1,3}|…|\?|#[a-z/0]+[!?]?|0000-00-00( 00:00:00)?"
)
_CODES = (
    r"(?:^|_)(?:zip|zipcode|postal|postcode|plz|phone|telephone|tel|mobile|fax|isbn|ean|upc|ssn)"
    r"(?:_(?:code|number|no))?$"
)
_VERSIONS = r"(?:^|_)(?:version|ver|release|firmware|revision|section|chapter|clause|icd\d*)$"
_NAMES = r"(?:^|_)(?:id|code|key|no|number|ref|sku|account|version)$"
_SERIALS = rf"{_NAMES}|(?:^|_)(?:nr|invoice|issue|order)$"  # of which 03/2026 is the year's third
_BIRTHS = r"birth|(?:^|_)(?:dob|born)(?:_|$)|geburt|naissance"
_EXACT_SCALE = 4  # more would soon overflow in a product
_SHAPE = bytes.maketrans(b"012345678", b"9" * 9)


class Custom(NamedTuple):
    """What is known of how the file writes numbers."""

    named: str | None = None  # the decimal mark, by the option
    shown: str | None = None  # by the other columns
    delimiter: str = ""


@dataclass
class StoredNumbers:
    """What a column's text does not show of the numbers that its file holds as such."""

    has_point: bool = False
    currencies: dict[str, None] = field(default_factory=dict)

    def add(self, cells: Iterable[str]) -> None:
        for cell in cells:
            if isinstance(cell, Stored):
                self.has_point |= "." in cell
                self.currencies |= {cell.currency: None} if cell.currency else {}

    def merge(self, other: "StoredNumbers") -> None:
        self.has_point |= other.has_point
        self.currencies |= other.currencies


class Verdict(NamedTuple):
    type: str  # in SQL. Empty if there are no cells
    decimal: str = "."
    is_misread: bool = False  # by JavaScript's Number(), and by a plain cast
    flaw: str = ""  # why it is text, though it looks like numbers or dates
    is_ambiguous: bool = False  # so an option would settle it
    is_label: bool = False  # such as Jan 2026 or 37:30, which stays text unless it is put in order

    @property
    def is_converted(self) -> bool:
        """Whether fs.rows gives its cells as numbers. It does not for ids too long for a Number."""
        return self.is_misread and self.type not in ("varchar", "hugeint")


class Column:
    """With `is_quoted`, it is from a format that has numbers, and holds only strings."""

    def __init__(self, heading: str, is_quoted: bool = False) -> None:
        self.heading, self._is_quoted = heading, is_quoted
        self._words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", heading).lower().strip("_")
        self.figures: dict[bytes, tuple[str, Figure]] = {}  # a cell of each shape
        self.spellings: dict[dates.Spelling, str] = {}
        self.missing: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()  # of figures, dates, switches and texts
        self.stored = StoredNumbers()
        self._examples: dict[str, str] = {}

    def add(self, cell: str, count: int = 1) -> None:
        if not (cell := cell.strip()):
            return
        if number := figure(cell):
            kind = "figures"
            self.figures.setdefault(_shapes([cell.encode()])[0], (cell, number))
        elif re.fullmatch(_MISSING, cell):
            self.missing[cell] += count
            return
        elif spelling := dates.spelling(cell):
            kind = "dates"
            self.spellings.setdefault(spelling, cell)
        else:
            kind = "switches" if cell.lower() in ("true", "false") else "texts"
        self.counts[kind] += count
        self._examples.setdefault(kind, cell)

    def add_all(self, cells: Sequence[bytes]) -> None:
        shapes = _shapes(cells)
        examples = dict(zip(reversed(shapes), reversed(cells), strict=True))
        for shape, count in Counter(shapes).items():
            if not self.is_text:
                self.add(examples[shape].decode(errors="replace"), count)

    @property
    def is_text(self) -> bool:
        """Whatever cells are still to come."""
        return self.counts["texts"] > max(TRIAL, self.counts.total()) // 2

    @property
    def decimal(self) -> str | None:
        """The decimal mark, if its own cells show which it is."""
        marks = self._possible_marks()
        is_telling = self.counts.keys() == {"figures"} and not self._is_codes()
        return marks.pop() if is_telling and len(marks) == 1 else None

    @property
    def is_in_doubt(self) -> bool:
        """Whether the way that the file writes numbers or dates may matter to it."""
        is_open = not self.decimal and any(each.is_ambiguous for _, each in self.figures.values())
        return is_open or any(each.needs_order for each in self.spellings)

    @property
    def may_be_witness(self) -> bool:
        """Whether it may show that."""
        return (
            bool(self.figures or self.is_in_doubt)
            and self.counts["texts"] * 2 < self.counts.total()
        )

    @property
    def is_iso(self) -> bool:
        """Whether all of its dates are written as ISO 8601 has them."""
        return all(each.is_iso for each in self.spellings)

    @property
    def is_of_births(self) -> bool:
        return bool(re.search(_BIRTHS, self._words)) and "next" not in self._words

    @property
    def is_of_serials(self) -> bool:
        return bool(re.search(_SERIALS, self._words))

    @property
    def units(self) -> list[str]:
        return [*dict.fromkeys(each.unit for _, each in self.figures.values() if each.unit)]

    @property
    def mixed_units(self) -> list[str]:
        units = {re.sub(r"(?<=\w{3})s$", "", each.lower()): each for each in self.units}
        if units.keys() & {"cr", "dr"} and not all(x.unit for _, x in self.figures.values()):
            units[""] = "none"  # a credit among debits
        shown = self.stored.currencies
        return [*units.values()] if len(units) > 1 else [*shown] if len(shown) > 1 else []

    def merge(self, others: Iterable["Column"]) -> None:
        for other in others:
            self.figures |= other.figures
            self.spellings |= other.spellings
            self.counts += other.counts
            self.stored.merge(other.stored)
            self._examples |= other._examples

    def verdict(self, custom: Custom) -> Verdict:
        """That of a column of dates is still to be checked, on every cell."""
        kinds = [kind for kind, _ in self.counts.most_common()]
        if not kinds:
            return Verdict("varchar" if self.missing.keys() - {*NEVER_TEXT, "NA", "NaN"} else "")
        if kinds[0] == "texts" and dates.is_unknown_spelling(cell := self._examples["texts"]):
            return Verdict("varchar", flaw=f"dates written as {quoted(cell)} are not understood")
        if kinds[0] == "texts" or (kinds[0] == "figures" and self._is_codes()):
            return Verdict("varchar")
        if len(kinds) > 1:
            what = {"figures": "numbers", "dates": "dates", "switches": "true or false"}[kinds[0]]
            odd = quoted(self._examples[kinds[1]])
            return Verdict("varchar", flaw=f"some of its cells, such as {odd}, are not {what}")
        if kinds == ["figures"]:
            return self._as_numbers(custom)
        return self._as_dates() if kinds == ["dates"] else Verdict("boolean")

    def _is_codes(self) -> bool:
        cells = self.figures.values()
        if any(each.unit for _, each in cells):
            return False
        has_marks = any("." in cell for cell, _ in cells)
        is_address = all(
            re.fullmatch(r"\d+(\.\d{3}){3}|\d{3}( \d{3}){2,}", cell) for cell, _ in cells
        )
        return bool(
            any(each.is_code for _, each in cells)
            or is_address
            or re.search(_CODES, self._words)
            or (has_marks and re.search(_VERSIONS, self._words))
            or (self._is_quoted and re.search(_NAMES, self._words))
        )

    def _possible_marks(self) -> set[str]:
        return {".", ","}.intersection(*(each.sizes for _, each in self.figures.values()))

    def _as_numbers(self, custom: Custom) -> Verdict:
        cells, marks = [*self.figures.values()], self._possible_marks()
        if self.mixed_units:
            return Verdict("varchar", flaw=f"it mixes the units {some(self.mixed_units, 4)}")
        marks -= {","} if self.stored.has_point else set()
        if not marks:
            one = next(quoted(c) for c, x in cells if "." not in x.sizes)
            other = next(
                quoted(c) for c, x in cells if ("." in x.sizes and "." in c) or "," not in x.sizes
            )
            return Verdict("varchar", flaw=f"it mixes decimal marks, as in {one} and {other}")
        doubtful = next(((cell, each) for cell, each in cells if each.is_ambiguous), None)
        mark = (
            min(marks) if len(marks) == 1 else _usual_mark(*doubtful, custom) if doubtful else "."
        )
        if not mark:
            assert doubtful
            flaw = f"in {quoted(doubtful[0])} the mark could be a decimal one, or for thousands"
            return Verdict("varchar", flaw=flaw, is_ambiguous=True)
        size = Size(*map(max, zip(*(each.sizes[mark] for _, each in cells), strict=True)))
        other = "," if mark == "." else "[.,]"
        is_misread = bool(self.missing) or any(
            x.is_dressed or re.search(other, c) for c, x in cells
        )
        return Verdict(_number_type(size, [each for _, each in cells]), mark, is_misread)

    def _as_dates(self) -> Verdict:
        types = {each.type for each in self.spellings}
        are_months = all(each.is_month for each in self.spellings)
        if (are_months and self.is_of_serials) or ("time" in types and len(types) > 1):
            return Verdict("varchar")
        return Verdict(max(types, key=len), is_label=are_months)


def shown_decimal(columns: Iterable[Column]) -> str | None:
    marks = {each.decimal for each in columns} - {None}
    return marks.pop() if len(marks) == 1 else None


def _usual_mark(cell: str, number: Figure, custom: Custom) -> str | None:
    """For 1,200 or 2.155. Semicolons are the delimiter wherever the comma is the decimal mark."""
    if mark := custom.named or custom.shown:
        return mark
    if custom.delimiter == "," or (number.unit in ("$", "£", "USD", "GBP") and "," in cell):
        return "."
    return "." if "." in cell and custom.delimiter != ";" else None


def _number_type(size: Size, figures: list[Figure]) -> str:
    digits = size.whole + size.scale
    if any(each.has_exponent for each in figures):
        return "double"
    if not size.scale:
        return "bigint" if digits <= 18 else "hugeint" if digits <= 38 else "varchar"
    if size.scale <= _EXACT_SCALE or size.whole > 15:
        return f"decimal({18 if digits <= 8 else 38},{size.scale})" if digits <= 38 else "varchar"
    return "double"


def _shapes(cells: Sequence[bytes]) -> list[bytes]:
    """A first digit that is 0 is told apart, since 007 is a code and 0.125 has no thousands."""
    marked = re.sub(rb"(\x1f[^0-9\x1f]{0,6})0", b"\\1\1", b"\x1f" + b"\x1f".join(cells))
    shapes = marked.translate(_SHAPE).split(b"\x1f")[1:]
    return shapes if len(shapes) == len(cells) else [*cells]
