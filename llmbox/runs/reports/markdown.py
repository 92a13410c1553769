"""A report in Markdown.

All that came from logs or the model is in fences, the answer too. Escaping would not do: each
site has its own ways to make a link of plain text.
"""

from collections.abc import Iterable

from llmbox.charts.chart import Chart
from llmbox.effects.evidence import Citation
from llmbox.runs.reports.contents import Block, Heading, Prose, Remark, Verbatim, excerpt
from llmbox.system.inert import inert
from llmbox.system.wording import fenced


def render(blocks: Iterable[Block]) -> str:
    return "".join(f"\n{_block(each)}\n" for each in blocks)


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {text}"
        case Remark(text):
            return text
        case Verbatim(text, role):
            return _fenced(text, role if role in ("js", "json") else "text")
        case Prose(text):
            return _fenced(text)
        case Chart():
            from llmbox.charts.text import draw

            return _fenced(draw(block).plain)
        case Citation():
            return _citation(block)


def _citation(cited: Citation) -> str:
    lines = excerpt(cited)
    width = max((len(str(number)) for number, _ in lines), default=0)
    shown = [f"{cited.path}:{cited.line}"]
    shown += [] if cited.problem is None else [f"Not confirmed: {cited.problem}"]
    shown += [f"{'>' if n == cited.line else ' '} {n:>{width}} | {text}" for n, text in lines]
    return _fenced("\n".join(shown))


def _fenced(text: str, language: str = "text") -> str:
    return fenced(inert(text).removesuffix("\n"), language)
