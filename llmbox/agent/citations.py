"""Finds what may be `path:line` in an answer. The capabilities say whether it is."""

import re
from collections.abc import Iterator

from llmbox.effects.evidence import Mention
from llmbox.sources.mounts.spec import BUCKET

# Not a date or a clock after a file's name, as grep prints them, nor a version or a port's path.
_LINES = re.compile(
    r"(?<=[\w>])[`*]{0,2}:L?(\d{1,15})(?:[-\u2013]L?(\d{1,15}))?(?![\w/]|\.\d|-\d|:\d\d:\d\d)"
)
_PATH = re.compile(r"(?:<stdin>|[^\s\"'`*()\[\]{}<>|,;=]+)$")
_MAX_PATH = 500


def mentions(answer: str) -> Iterator[Mention]:
    """A range gives both of its ends."""
    for found in _LINES.finditer(answer):
        before = answer[max(0, found.start() - _MAX_PATH) : found.start()]
        if (path := _PATH.search(before)) and "://" not in path[0].removeprefix(BUCKET):
            for line in filter(None, found.groups()):
                yield Mention(path[0], int(line), before)
