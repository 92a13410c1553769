import os
from collections.abc import Sequence
from pathlib import Path

from llmbox.errors import UsageError
from llmbox.sandbox.capability import Call, Method, Result


class Environment:
    folder = Path(__file__).parent

    def __init__(self, names: Sequence[str]) -> None:
        for name in names:
            if not name or "=" in name:
                example = name.partition("=")[0] or "API_KEY"  # the rest may be a secret
                raise UsageError(f"--env takes a name alone: export it, and pass --env {example}")
        self._values = {name: os.environ.get(name) for name in names}
        self.methods: dict[str, Method] = {"env.get": self._get, "env.all": self._all}

    @property
    def description(self) -> str:
        names = [n if value is not None else f"{n} (unset)" for n, value in self._values.items()]
        return (self.folder / "api.d.ts").read_text("utf-8").replace("$names", ", ".join(names))

    async def aclose(self) -> None:
        pass

    async def _get(self, call: Call) -> Result:
        return Result(self._values.get(call.argument("name", str)))

    async def _all(self, call: Call) -> Result:
        return Result({name: value for name, value in self._values.items() if value is not None})
