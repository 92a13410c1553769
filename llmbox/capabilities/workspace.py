"""What programs and language servers need of the mounts. `fs` provides it, and `proc` uses it."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Shown:
    path: str
    descriptor: int  # so that a link swapped in afterwards changes nothing
    writable: bool


@dataclass(frozen=True)
class Masked:
    path: str
    is_folder: bool


class Workspace(Protocol):
    @property
    def paths(self) -> Sequence[str]:
        """Of the mounts, as the person named them."""

    async def layout(
        self, read_only: Collection[str], writable: bool, opened: ExitStack
    ) -> list[Shown | Masked]:
        """The mounts as they are now, by real paths. A deeper entry overrides one that holds it."""

    def folder(self, path: str | None) -> str | None:
        """The real path of a folder that a script names; or by default, of the likeliest one."""

    def read(self, path: str, limit: int) -> bytes: ...
