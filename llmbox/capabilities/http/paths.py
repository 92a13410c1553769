"""The ways in which servers read a URL's path. A rule must hold for every one of them."""

from functools import lru_cache
from urllib.parse import unquote

Segments = tuple[str, ...]

_MAX_DECODINGS = 3  # by proxies in a row


@lru_cache(256)
def readings(path: str) -> tuple[Segments, Segments, Segments]:
    """As the standard has it; as the most lenient servers do; and that in lower case.

    The URL's parser has resolved its plain dot segments already.
    """
    path = path.partition("?")[0]
    strict = tuple(unquote(each) for each in path.split("/") if each)
    for _ in range(_MAX_DECODINGS):
        path = unquote(path)
    lenient: list[str] = []
    for segment in path.replace("\\", "/").split("/"):
        name = segment.partition(";")[0].strip()  # Java's servers drop what follows a semicolon
        if name == "..":
            del lenient[-1:]
        elif name not in ("", "."):
            lenient.append(name)
    return strict, tuple(lenient), tuple(each.lower() for each in lenient)
