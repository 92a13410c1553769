"""Worked examples, which a small model is shown before its question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

_TABLE = re.compile(r"\.(csv|tsv|xlsx|json|jsonl|ndjson|parquet|db|sqlite)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Example:
    kind: str  # "rows" or "lines"
    preview: str
    question: str
    reply: str
    output: str
    answer: str

    @classmethod
    def parse(cls, kind: str, text: str) -> Self:
        opening, *rest = text.split("\n\n---\n\n")
        return cls(kind, *opening.split("\n\nQuestion: "), *rest)


def fitting(examples: Sequence[Example], question: str) -> list[Example]:
    """Those about rows if the question names a table, and otherwise those about lines."""
    kind = "rows" if _TABLE.search(question) else "lines"
    return [each for each in examples if each.kind == kind]
