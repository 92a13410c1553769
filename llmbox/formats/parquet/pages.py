"""Columns of text as a Parquet file, which DuckDB takes longer to write than we take to cut a CSV.

A page is one column of some rows: a bit for each row, set if it has a value, and then each value
after its length. csv/cutting.js makes them too. The numbers below are those of parquet.thrift.
"""

import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from llmbox.formats.parts import Run

_BYTE_ARRAY, _OPTIONAL, _REQUIRED, _UTF8 = 6, 1, 0, 0
_PLAIN, _RLE, _RLE_DICTIONARY = 0, 3, 8
_DATA_PAGE, _DICTIONARY_PAGE = 0, 2
_length = struct.Struct("<i").pack


class Pages(NamedTuple):
    """Some rows, with a page for each column."""

    rows: int
    columns: Sequence[bytes | memoryview]

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], places: Sequence[int]) -> "Pages":
        """An empty or absent cell has no value."""
        return cls(
            len(rows), [_page([x[at] if at < len(x) else "" for x in rows]) for at in places]
        )

    @classmethod
    def cut(cls, run: Run) -> "Pages":
        left, columns = memoryview(run.cells), []
        while left:
            end = 4 + int.from_bytes(left[:4], "little")
            columns.append(left[4:end])
            left = left[end:]
        return cls(run.rows, columns)

    @property
    def size(self) -> int:
        return sum(map(len, self.columns))


def write(path: str, names: Sequence[str], parts: Sequence[tuple[str, Pages]]) -> None:
    """The first column has each part's label. The others have its pages."""
    rows = sum(pages.rows for _, pages in parts)
    schema: list[_Thrift] = [{4: "table", 5: len(names)}]
    chunks: list[_Thrift] = []
    with open(path, "wb") as file:
        file.write(b"PAR1")
        for at, name in enumerate(names):
            start = file.tell()
            places: dict[int, _Thrift] = {9: _Long(start)}
            if at == 0:
                file.write(_dictionary([label for label, _ in parts]))
                places = {9: _Long(file.tell()), 11: _Long(start)}
            file.writelines(_column(parts, at - 1) if at else _labels(parts))
            size = _Long(file.tell() - start)
            encodings: _Thrift = [_PLAIN, _RLE if at else _RLE_DICTIONARY]
            about: dict[int, _Thrift] = {
                1: _BYTE_ARRAY,
                2: encodings,
                3: [name],
                4: 0,
                5: _Long(rows),
                6: size,
                7: size,
            }
            chunks.append({2: _Long(start), 3: about | places})
            schema.append({1: _BYTE_ARRAY, 3: _OPTIONAL if at else _REQUIRED, 4: name, 6: _UTF8})
        group: _Thrift = {1: chunks, 2: _Long(file.tell()), 3: _Long(rows)}
        footer = _thrift({1: 1, 2: schema, 3: _Long(rows), 4: [group]})
        file.write(footer + _length(len(footer)) + b"PAR1")


def _page(cells: list[str]) -> bytes:
    bits = int("".join(["1" if each else "0" for each in reversed(cells)]), 2)
    return bits.to_bytes((len(cells) + 7) // 8, "little") + _plain([*filter(None, cells)])


def _plain(texts: list[str]) -> bytes:
    values = [each.encode(errors="replace") for each in texts]
    return b"".join([_length(len(each)) + each for each in values])


def _column(parts: Sequence[tuple[str, Pages]], at: int) -> Iterator[bytes | memoryview]:
    for _, (rows, columns) in parts:
        yield _start_of_page(rows, len(columns[at]))
        yield columns[at]


@lru_cache(maxsize=1000)
def _start_of_page(rows: int, size: int) -> bytes:
    count = (rows + 7) // 8  # of the bytes that hold a bit for each row
    packed = _varint(count << 1 | 1)
    start = _length(len(packed) + count) + packed
    return _header(rows, len(start) + size, _PLAIN) + start


def _dictionary(labels: list[str]) -> bytes:
    size = len(values := _plain(labels))
    return _thrift({1: _DICTIONARY_PAGE, 2: size, 3: size, 7: {1: len(labels), 2: _PLAIN}}) + values


def _labels(parts: Sequence[tuple[str, Pages]]) -> Iterator[bytes]:
    """One page: a width of 24 bits, then each label's number and how often it is repeated."""
    runs = [_varint(x.rows << 1) + at.to_bytes(3, "little") for at, (_, x) in enumerate(parts)]
    body = bytes([24]) + b"".join(runs)
    yield _header(sum(pages.rows for _, pages in parts), len(body), _RLE_DICTIONARY) + body


def _header(rows: int, size: int, encoding: int) -> bytes:
    return _thrift({1: _DATA_PAGE, 2: size, 3: size, 5: {1: rows, 2: encoding, 3: _RLE, 4: _RLE}})


class _Long(int):
    """An i64. Any other number is an i32."""


_Thrift = int | str | list["_Thrift"] | dict[int, "_Thrift"]
_TYPES = {int: 5, _Long: 6, str: 8, list: 9, dict: 12}


def _thrift(value: _Thrift) -> bytes:
    """In the compact protocol. A struct is a dict of its fields, by their rising numbers."""
    if isinstance(value, int):
        return _varint(value << 1)
    if isinstance(value, str):
        return _varint(len(value.encode())) + value.encode()
    if isinstance(value, list):
        start = bytes([0xF0 | _TYPES[type(value[0])]]) + _varint(len(value))
        return start + b"".join(map(_thrift, value))
    steps = zip([0, *value], value.items(), strict=False)
    fields = (bytes([(at - last) << 4 | _TYPES[type(x)]]) + _thrift(x) for last, (at, x) in steps)
    return b"".join(fields) + b"\0"


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
