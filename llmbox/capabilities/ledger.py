"""Collects the receipt, in bounded memory."""

from collections import Counter
from dataclasses import replace
from typing import TypeVar

from llmbox.records import Denied, Effect, Read, Receipt, Requested, Totals, Written
from llmbox.sandbox.masking import Mask

T = TypeVar("T")

MAX_LISTED = 1000
_MAX_TEXT = 2000


class Ledger:
    """Past MAX_LISTED files, one that is used twice may be counted twice."""

    def __init__(self) -> None:
        self.mask = Mask({})
        self._read: dict[str, int] = {}
        self._written: dict[str, Written] = {}
        self._requests: list[Requested] = []
        self._denied: list[Denied] = []
        self._skipped: list[Effect] = []
        self._totals: Counter[str] = Counter()

    def read(self, path: str, size: int) -> None:
        path = self.mask(path)
        self._totals["files_read"] += path not in self._read
        self._totals["bytes_read"] += size
        if path in self._read or len(self._read) < MAX_LISTED:
            self._read[path] = self._read.get(path, 0) + size

    def wrote(self, action: str, path: str, size: int) -> None:
        earlier = self._written.get(path := self.mask(path))
        self._totals["files_written"] += earlier is None
        self._totals["bytes_written"] += size
        if earlier or len(self._written) < MAX_LISTED:
            self._written[path] = Written(path, size + (earlier.bytes if earlier else 0), action)

    def requested(self, method: str, url: str, status: int | None) -> None:
        self._add("requests", self._requests, Requested(method, self._text(url), status))

    def denied(self, action: str, target: str, reason: str) -> None:
        self._add("denied", self._denied, Denied(action, self._text(target), self._text(reason)))

    def skipped(self, effect: Effect) -> None:
        shortened = replace(
            effect, target=self._text(effect.target), detail=self._text(effect.detail)
        )
        self._add("skipped", self._skipped, shortened)

    def receipt(self) -> Receipt:
        return Receipt(
            tuple(Read(path, size) for path, size in self._read.items()),
            tuple(self._written.values()),
            tuple(self._requests),
            tuple(self._denied),
            tuple(self._skipped),
            Totals(**self._totals),
        )

    def _add(self, total: str, items: list[T], item: T) -> None:
        self._totals[total] += 1
        if len(items) < MAX_LISTED:
            items.append(item)

    def _text(self, text: str) -> str:
        masked = self.mask(text)
        return masked if len(masked) <= _MAX_TEXT else f"{masked[:_MAX_TEXT]}…"
