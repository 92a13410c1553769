"""Collects the receipt, in bounded memory."""

from collections import Counter, defaultdict
from dataclasses import asdict, replace
from typing import Any

from llmbox.effects.receipt import DENIED, MASKED, READ, WRITTEN, Denied, Listed, Masked, Section
from llmbox.notes import Note
from llmbox.redaction.masking import STEP
from llmbox.redaction.redactor import Redactor
from llmbox.system.wording import cut

MAX_LISTED = 1000
_MAX_TEXT = 2000
_MAX_KNOWN = 20_000


class Ledger:
    """Past MAX_LISTED files, one that is used twice may be counted twice."""

    def __init__(self, redactor: Redactor) -> None:
        self.redactor, self.mask = redactor, redactor.mask
        self._entries: defaultdict[str, dict[object, dict[str, Any]]] = defaultdict(dict)
        self._totals: Counter[str] = Counter()
        self.files_read: set[str] = set()  # in the whole conversation, for checking citations
        self.doubts: dict[Note, None] = {}  # the warnings that put the answer in doubt, in order

    def add(self, section: Section[Any], entry: Any, whole: tuple[str, ...] = ()) -> None:
        """Its texts are masked and, but for the fields in `whole`, cut short."""
        self._totals[section.name] += 1
        if len(listed := self._entries[section.name]) < MAX_LISTED:
            texts = {k: v for k, v in vars(entry).items() if isinstance(v, str) and k not in whole}
            listed[len(listed)] = asdict(replace(entry, **{k: self._cut(texts[k]) for k in texts}))

    def read(self, path: str, size: int) -> None:
        self._add_file(READ, path, size)
        if not self.has_read_too_many:
            self.files_read.add(path)

    @property
    def has_read_too_many(self) -> bool:
        return len(self.files_read) >= _MAX_KNOWN

    def wrote(self, action: str, path: str, size: int) -> None:
        self._add_file(WRITTEN, path, size, action=action)

    def denied(self, action: str, target: str, reason: str) -> None:
        self.add(DENIED, Denied(action, target, reason))

    def noted(self, note: Note) -> None:
        if note.kind != "remark" and len(self.doubts) < MAX_LISTED:
            self.doubts[note._replace(text=self.mask(note.text))] = None

    def forget_slips(self) -> None:
        """When the model tries again, since it was told of them."""
        self.doubts = {each: None for each in self.doubts if each.kind != "slip"}

    def written(self) -> set[tuple[object, ...]]:
        """The path, bytes and action of each so far."""
        return {tuple(each.values()) for each in self._entries[WRITTEN.name].values()}

    def listed(self) -> Listed:
        entries = {name: [*each.values()] for name, each in self._entries.items()}
        kinds = Counter(each.partition("_")[0].lower() for each in self.redactor.sent)
        masked = [asdict(Masked(*each)) for each in sorted(kinds.items())]
        totals = self._totals + Counter({MASKED.name: kinds.total()})
        return entries | {MASKED.name: masked, "totals": dict(totals)}

    def _add_file(self, section: Section[Any], path: str, size: int, **more: str) -> None:
        listed, (files, total) = self._entries[section.name], section.totals
        earlier = listed.get(path := self.mask(path))
        self._totals[files] += earlier is None
        self._totals[total] += size
        if earlier or len(listed) < MAX_LISTED:
            listed[path] = {
                "path": path,
                "bytes": size + (earlier["bytes"] if earlier else 0),
                **more,
            }

    def _cut(self, text: str) -> str:
        masked = self.mask(text) if len(text) <= STEP else self.mask.split(text[:STEP])[0]
        return cut(masked, _MAX_TEXT)
