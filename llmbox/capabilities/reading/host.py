from collections.abc import Mapping
from pathlib import Path

from llmbox.sandbox.capability import Method


class Reading:
    """The guest modules that `fs` and `stdin` share, and `parseTime`. It makes no calls."""

    folder = Path(__file__).parent

    def __init__(self, has_source: bool) -> None:
        self.methods: Mapping[str, Method] = {}
        self.description = (self.folder / "api.d.ts").read_text("utf-8") if has_source else ""

    async def aclose(self) -> None:
        pass
