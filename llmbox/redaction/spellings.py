"""Finds a value in text, with each of its characters plain or escaped for JSON, HTML or a URL.

No stretch of text fits a character's pattern in two ways, which keeps a near miss from taking
exponential time. Each alternative starts with a literal, which lets `re` skip ahead to one.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

_HEAD = 12  # a long pattern is slow to compile, so that waits until so many characters are seen
_BACKSLASHES = 16  # what one becomes in four layers of JSON
_LONGEST = 200  # no spelling of one character is longer
_SHORT_ESCAPES = {"\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t"}
_BREAKS_OFF = rf"(?:[\\%&\x80-\xff][\\%&#;{{0-9A-Za-z\x80-\xff]{{0,{_LONGEST}}}+)?\Z"


class Spellings:
    def __init__(self, value: str) -> None:
        self._value = value
        self._head = value[:_HEAD].rstrip("\\") or value

    def find(self, text: str) -> Iterator[re.Match[str]]:
        first = self._whole_head.search(text)
        return self._whole.finditer(text, first.start()) if first else iter(())

    def unfinished(self, text: str) -> int:
        """Where the text ends with what may be the start of the value; or its length."""
        start = max(0, len(text) - _LONGEST * (len(self._value) + 1))
        if "\n" not in self._value:
            start = max(start, text.rfind("\n", start) + 1)
        pattern = self._begun if self._whole_head.search(text, start) else self._begun_head
        found = pattern.search(text, start)
        return found.start() if found else len(text)

    @cached_property
    def _whole_head(self) -> re.Pattern[str]:
        return re.compile("".join(_parts(self._head, or_end=False)))

    @cached_property
    def _whole(self) -> re.Pattern[str]:
        return re.compile("".join(_parts(self._value, or_end=False)))

    @cached_property
    def _begun_head(self) -> re.Pattern[str]:
        return re.compile("".join(_parts(self._head, or_end=True)) + r"\Z")

    @cached_property
    def _begun(self) -> re.Pattern[str]:
        return re.compile("".join(_parts(self._value, or_end=True)) + r"\Z")


def _parts(value: str, or_end: bool) -> Iterator[str]:
    """With `or_end`, the text may stop anywhere, even within an escape."""
    for found in re.finditer(r"\\+|.", value, re.DOTALL):
        if found[0].startswith("\\"):
            yield _backslashes(len(found[0]), found.end() == len(value), or_end)
        else:
            forms = _character(found[0], value.endswith("\\", 0, found.start()))
            yield f"(?:{forms}|{_BREAKS_OFF})" if or_end else f"(?:{forms})"


def _backslashes(count: int, is_last: bool, or_end: bool) -> str:
    """Taken together, with all but one of those that escape the next character."""
    one, most = f"(?:{_character(chr(92), True)})", _BACKSLASHES * (count + 1)
    forms = f"{one}{one}{{{count - 1},{most}}}"
    if is_last:  # an odd one out escapes whatever follows the value
        forms = f"(?:{one}{one}){{{count},{most // 2}}}|{forms}"
    return f"(?:{forms}|{one}{{0,{most}}}{_BREAKS_OFF})" if or_end else f"(?:{forms})"


def _character(character: str, after_backslash: bool) -> str:
    """Itself, or its UTF-8 read as Latin-1: that is how headers are read, and bodies searched."""
    forms = _forms(character, after_backslash)
    if character.isascii():
        return forms
    bytewise = "".join(
        f"(?:{_in_latin_1(byte)}|{_forms(byte, after_backslash and not at)})"
        for at, byte in enumerate(_in_latin_1(character))
    )
    return f"{bytewise}|{forms}"


def _forms(character: str, after_backslash: bool) -> str:
    code = ord(character)
    backslash = r"\\" if after_backslash else rf"\\\\{{0,{_BACKSLASHES - 1}}}+"
    names = [*_entity_names().get(character, ()), f"#0{{0,8}}{code}", f"(?i:#x0{{0,8}}{code:x})"]
    entity = f"(?:amp;)?(?:{'|'.join(names)});"
    escapes = [f"u0026{entity}", *_escapes(character)]
    forms = [f"&{entity}", *([f"%(?:25)?(?i:{code:02x})"] if code < 256 else [])]
    forms += [re.escape(character), *([r"\+"] if character == " " else [])]
    if character in "\"'/" and not after_backslash:
        escapes += forms
    return "|".join([f"{backslash}(?:{'|'.join(escapes)})", *forms])


def _escapes(character: str) -> Iterator[str]:
    """What can follow a backslash."""
    code, units = ord(character), character.encode("utf-16-be", "surrogatepass").hex()
    if code > 0xFFFF:
        yield rf"(?i:u{units[:4]}\\{{1,{_BACKSLASHES}}}+u{units[4:]}|u{code:08x}|u\{{{code:x}\}})"
    else:
        yield f"(?i:u{units}|x{code:02x})" if code < 256 else f"(?i:u{units})"
    yield from _SHORT_ESCAPES.get(character, "")


def _in_latin_1(character: str) -> str:
    return character.encode(errors="surrogatepass").decode("latin-1")


@cache
def _entity_names() -> dict[str, list[str]]:
    from html.entities import html5

    names = defaultdict(list)
    for name, text in html5.items():
        if name.endswith(";"):
            names[text].append(name[:-1])
    return names
