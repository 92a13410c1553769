"""The real lines that an answer cites."""

from collections.abc import Iterable

from llmbox.effects.abridging import abridge
from llmbox.effects.evidence import Citation

_WIDTH = 200


def evidence_lines(citations: Iterable[Citation]) -> list[str]:
    return [f"{'✗' if x.problem else '✓'} {x.path}:{x.line}  {_shown(x)}" for x in citations]


def _shown(citation: Citation) -> str:
    if citation.text is None:
        return f"(not confirmed: {citation.problem})"
    return abridge(citation.text, _WIDTH)
