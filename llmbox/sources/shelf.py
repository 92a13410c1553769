"""Keeps many small downloads in one spool, since a descriptor for each would run out."""

from collections.abc import Callable
from functools import cached_property, partial

from llmbox.sources.spool import Spool

SMALL = 8 << 20


class Shelf:
    def __init__(self, what: str) -> None:
        self._what = what

    def put(self, data: bytes) -> Callable[[], Spool]:
        """Gives a function that makes a copy for the reader, which closes when it is dropped."""
        start = len(self._spool)
        self._spool.add(data)
        return partial(self._copy, slice(start, len(self._spool)))

    def _copy(self, place: slice) -> Spool:
        copy = Spool(self._what)
        copy.add(self._spool[place])
        return copy

    @cached_property
    def _spool(self) -> Spool:
        return Spool(self._what)
