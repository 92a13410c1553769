"""The one gate that every effect passes: whatever changes something outside the sandbox."""

from dataclasses import dataclass

_MAX_LISTED = 20


@dataclass(frozen=True)
class Effect:
    action: str
    target: str


class Gate:
    def __init__(self) -> None:
        self._recent: list[Effect] = []
        self._unlisted = 0

    def record(self, effect: Effect) -> None:
        if len(self._recent) < _MAX_LISTED:
            self._recent.append(effect)
        else:
            self._unlisted += 1

    def take_recent(self) -> list[str]:
        """A line for each effect since this was last called."""
        lines = [f"{effect.action} {effect.target}" for effect in self._recent]
        lines += [f"and {self._unlisted:,} more"] if self._unlisted else []
        self._recent, self._unlisted = [], 0
        return lines
