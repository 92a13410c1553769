"""What a kind of source must offer, to get every reader."""

from typing import Literal, Protocol

from llmbox.reader.client import Supply
from llmbox.sandbox.capability import Call

# What names are wanted for:
#   file     one file, or one member of an archive
#   files    those, and the matches of globs
#   tables   the same, and the files that belong to a database
#   search   those, and what is in folders, but for what git ignores
#   all      the same, with what git ignores
Use = Literal["file", "files", "tables", "search", "all"]


class Source(Protocol):
    @property
    def common_start(self) -> str:
        """Of its files' names, which a short name leaves out."""

    def claims(self, name: str) -> bool:
        """Whether a name in a query, or that of a file it supplied, is one of its own."""

    def is_local(self, name: str) -> bool:
        """Whether opening it costs nothing."""
        return True

    def prepare(self, name: str, call: Call) -> str:
        """A query is about to read it. Gives the name that it is to be supplied by."""
        return name

    def supply(self, names: list[str], use: Use, since: float | None = None) -> Supply:
        """Checks and opens them as the reader asks. A failure comes after the files before it.

        It may leave out files that were last written before the time `since`.
        """

    def count(self, name: str, size: int) -> None:
        """For the receipt: so many bytes of that file were read."""

    def is_visible(self, path: str) -> bool:
        """Of a member of an archive that it supplied."""
