"""A mount as the person gave it, which may be a glob."""

import glob
import os
from itertools import islice
from typing import NamedTuple, Self

from llmbox.errors import UsageError
from llmbox.sources import globs

BUCKET = "s3://"
MAX_MATCHES = 10_000


class MountSpec(NamedTuple):
    path: str
    writable: bool
    is_bare: bool = False  # it was given with no mode

    @classmethod
    def parse(cls, given: str | os.PathLike[str]) -> Self:
        has_mode = isinstance(given, str) and given.endswith((":ro", ":rw"))
        text = os.fspath(given)
        return cls(
            text[:-3] if has_mode else text,
            has_mode and text.endswith(":rw"),
            not text.endswith((":ro", ":rw")),
        )

    @property
    def is_bucket(self) -> bool:
        return self.path.startswith(BUCKET)

    def __str__(self) -> str:
        return self.path if self.is_bare else f"{self.path}:{'rw' if self.writable else 'ro'}"

    def pattern(self, folder: str) -> str | None:
        """As an absolute glob, if it is one. The name of an existing file never is."""
        named = os.path.expanduser(self.path)
        if not globs.split(named)[1] or os.path.lexists(os.path.join(folder, named)):
            return None
        return os.path.normpath(os.path.join(glob.escape(folder), named))


def matches(pattern: str) -> list[str]:
    """The folders and regular files that a shell would give for the glob."""
    try:
        alternatives = globs.alternatives(pattern, MAX_MATCHES)
    except ValueError as error:
        raise UsageError(f"Cannot mount '{pattern}': {error}.") from None
    every = (path for each in alternatives for path in glob.iglob(each, recursive=True))
    if len(found := [*islice(every, MAX_MATCHES + 1)]) > MAX_MATCHES:
        raise UsageError(
            f"Cannot mount '{pattern}': it has over {MAX_MATCHES:,} matches. Mount their folder."
        )
    usable = {each for each in found if os.path.isfile(each) or os.path.isdir(each)}
    return sorted(usable, key=globs.natural)
