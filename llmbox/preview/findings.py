"""What the reader finds in a sample."""

from typing import NamedTuple


class Column(NamedTuple):
    name: str
    summary: str
    oddities: list[str]  # their kinds


class Profile(NamedTuple):
    title: str
    columns: list[Column]
    notes: list[str]
    has_records: bool = True
