"""Some models think aloud, between tags. That is neither a script nor an answer."""

import re

_TAG = "(?:think|thinking|thought)"
_FENCE = r"^ {0,3}(?P<fence>`{3,}|~{3,})[^`\n]*\n.*?^ {0,3}(?P=fence)[ \t]*\r?$"
_FLAGS = re.DOTALL | re.MULTILINE
_BLOCK = re.compile(
    rf"{_FENCE}|(?P<thought>^[ \t]*<(?P<tag>{_TAG})>.*?(?:</(?P=tag)>\s*|\Z))", _FLAGS
)
# Where the chat template supplied the opening tag. Quoted, or between words, it is only mentioned.
_END = rf"(?<![`'\"])(?:(?<! )</{_TAG}>|</{_TAG}>(?! ))(?![`'\"](?!``))\s*"
_ORPHAN = re.compile(rf"^[ \t]*<{_TAG}>|(?P<end>{_END})", _FLAGS)
_FENCES = re.compile(_FENCE, _FLAGS)
_ALONE = re.compile(rf"^</{_TAG}>\s*$", re.MULTILINE)


def spoken(text: str) -> str:
    if "<th" not in text and "</th" not in text:
        return text
    fences = [each.span() for each in _FENCES.finditer(text)]
    for found in _ORPHAN.finditer(text):
        is_code = any(start < found.start() < end for start, end in fences)
        if not is_code or _ALONE.match(text, found.start()):  # thinking may leave a fence open
            text = _without_thought(text, found) if found["end"] else text
            break
    return _BLOCK.sub(lambda found: "" if found["thought"] else found[0], text)


def _without_thought(text: str, end: re.Match[str]) -> str:
    """A pair of tags within one line of prose is only mentioned."""
    if not (start := re.search(f"<{_TAG}>", text[: end.start()])):
        return text[end.end() :]
    is_thought = "\n" in text[start.end() : end.start()]
    return text[: start.start()] + text[end.end() :] if is_thought else text
