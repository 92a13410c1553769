"""Parses a page as a browser would, and gives the text that a person would see in it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from llmbox.sources.content import Content

MAX_PAGE_MB = 100
_UNSEEN = (
    "script, style, noscript, template, svg, iframe, select, [hidden],"
    ' [style*="display:none" i], [style*="display: none" i]'
)
_BLOCK = re.compile(
    "address|article|aside|blockquote|br|caption|d[dlt]|details|div|fieldset|figcaption|figure"
    "|footer|form|h[1-6r]|header|li|main|nav|[ou]l|p|pre|section|summary|table|tr"
)
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")


def parsed(content: Content, encoding: str | None) -> LexborHTMLParser:
    """Without what a browser would not show."""
    if (content.size or 0) > MAX_PAGE_MB << 20 or len(
        content.head((MAX_PAGE_MB << 20) + 1)
    ) > MAX_PAGE_MB << 20:
        raise content.error("EFBIG", f"a web page can be {MAX_PAGE_MB} MB. Read it by lines")
    pieces = content.unpacked()
    source = "".join(content.decode(pieces, encoding)) if encoding else b"".join(pieces)
    page = LexborHTMLParser(source, encoding=True)
    for node in reversed(page.body.css(_UNSEEN) if page.body else []):  # the inner ones first
        if node.tag != "body":  # some are hidden until their script has run
            node.decompose()
    return page


def readable(content: Content, encoding: str | None) -> dict[str, object]:
    page = parsed(content, encoding)
    base = content.remote.url if content.remote else ""
    if declared := page.css_first("base[href]"):
        base = _absolute(base, declared)
    links = {(one_line(each), _absolute(base, each)): None for each in page.css("a[href]")}
    for menu in reversed(page.css("nav")):
        menu.decompose()
    title = page.css_first("title")
    return {
        "title": one_line(title) if title else None,
        "text": "\n".join(_lines(page.body)) if page.body else "",
        "links": [
            {"text": text, "url": url}
            for text, url in links
            if not url.lower().startswith("javascript:")
        ],
    }


def one_line(node: LexborNode) -> str:
    return " ".join(" ".join(_lines(node)).split())


def _absolute(base: str, node: LexborNode) -> str:
    url = (node.attributes.get("href") or "").strip()
    with suppress(ValueError):
        return urljoin(base, url)
    return url


def _lines(top: LexborNode) -> Iterator[str]:
    """A block starts a line, and a tab parts the cells of a row."""
    words: list[str] = []
    todo: list[LexborNode | None] = [None, top]  # None stands for the end of a block
    while todo:
        node = todo.pop()
        if is_block := node is None or bool(_BLOCK.fullmatch(node.tag or "")):
            line = re.sub(r" *\t *| +", lambda gap: gap[0].strip(" ") or " ", "".join(words))
            yield from [line.strip(" ")] if line.strip() else []
            words = []
        if node is None:
            continue
        if node.tag == "-text":
            words.append(_SPACES.sub(" ", node.text_content or ""))
        elif node.tag == "pre":
            yield from node.text().splitlines()
        else:
            is_later_cell = (
                node.tag in ("td", "th") and node is not top and any(map(str.strip, words))
            )
            words += ["\t"] * is_later_cell
            todo += [None] * is_block
            todo += reversed([*node.iter(include_text=True)])
