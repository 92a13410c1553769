"""The real lines that an answer cites, and its figures that were not traced."""

from collections.abc import Iterable, Sequence

from llmbox.effects.abridging import abridge
from llmbox.effects.evidence import NOT_TRACED, Citation

_WIDTH = 200


def evidence_lines(citations: Iterable[Citation]) -> list[str]:
    return [f"{'✗' if x.problem else '✓'} {x.path}:{x.line}  {_shown(x)}" for x in citations]


def untraced_lines(figures: Sequence[str]) -> list[str]:
    return [f"? {NOT_TRACED}: {'; '.join(figures)}"] if figures else []


def _shown(citation: Citation) -> str:
    if citation.text is None:
        return f"(not confirmed: {citation.problem})"
    return abridge(citation.text, _WIDTH)
