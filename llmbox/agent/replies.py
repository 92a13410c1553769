"""Finds the script in a reply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Without HTML blocks, a tag such as <plan> on the line above does not swallow the fence.
_markdown = MarkdownIt("commonmark", {"html": False}).disable("inline")


@dataclass(frozen=True)
class Found:
    code: str
    prose: str
    skipped_blocks: bool


def find_script(reply: str) -> Found | None:
    """The first backtick fence tagged js or javascript, unless it is quoted. None for an answer."""
    blocks = list(_script_blocks(reply))
    if not blocks:
        return None
    first_line = blocks[0].map[0] if blocks[0].map else 0
    prose = "\n".join(re.split(r"\r\n?|\n", reply)[:first_line]).strip()
    return Found(blocks[0].content.rstrip("\n"), prose, skipped_blocks=len(blocks) > 1)


def _script_blocks(reply: str) -> Iterator[Token]:
    quotes = 0
    for token in _markdown.parse(reply):
        is_javascript = token.info.lower().split()[:1] in (["js"], ["javascript"])
        if token.type in ("blockquote_open", "blockquote_close"):
            quotes += token.nesting
        elif token.type == "fence" and token.markup[0] == "`" and is_javascript and not quotes:
            yield token
