"""How to reach a server, from its table in the person's config.toml."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from llmbox.config import settings
from llmbox.config.variables import is_distinctive
from llmbox.errors import UsageError

_KEYS = {"command": {"args", "env", "cwd"}, "url": {"headers", "transport"}}


@dataclass(frozen=True)
class Launch:
    name: str
    credentials: Mapping[str, str] = field(repr=False)  # what to mask, and what to show instead
    command: str | None = None
    args: Sequence[str] = ()
    env: dict[str, str] = field(default_factory=dict, repr=False)
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    transport: str | None = None
    timeout: float = 60  # to start, and to answer each call

    @classmethod
    def named(cls, name: str, asked_by: str = "--mcp") -> Self:
        tables = settings.load().get("mcp", {})
        if name not in tables:
            known = (
                f"It has: {', '.join(tables)}." if tables else "Add one, with a command or a url."
            )
            raise UsageError(f"{asked_by} {name}: {settings.file()} has no [mcp.{name}]. {known}")
        _check(name, tables[name])
        used: dict[str, str] = {}
        values = _expand(tables[name], used, name)
        # `python -m` and `npx` look in their current folder first, so that must not be a project.
        values.setdefault("cwd", str(settings.file().parent))
        for key in {"command", "cwd"} & values.keys():
            values[key] = os.path.expanduser(values[key])
        return cls(name, {k: v for k, v in used.items() if is_distinctive(k)}, **values)

    @property
    def has_authorization(self) -> bool:
        in_url = re.match(r"\w+://[^/?#]*@", self.url)
        return bool(in_url) or "authorization" in map(str.lower, self.headers)

    @property
    def uses_sse(self) -> bool:
        by_name = self.url.partition("?")[0].rstrip("/").endswith("/sse")
        return self.transport == "sse" if self.transport else by_name


def _check(name: str, table: Mapping[str, Any]) -> None:
    ways = [way for way in _KEYS if way in table]
    if len(ways) != 1:
        raise settings.problem(f"[mcp.{name}] needs either a command or a url.")
    if misplaced := table.keys() - {*ways, *_KEYS[ways[0]], "timeout"}:
        raise settings.problem(f"mcp.{name}.{min(misplaced)} does not go with a {ways[0]}.")
    if table.get("transport", "http") not in ("http", "sse"):
        raise settings.problem(f'mcp.{name}.transport must be "http" or "sse".')
    if not 0 < table.get("timeout", 1) < float("inf"):
        raise settings.problem(f"mcp.{name}.timeout must be a number of seconds above 0.")
    if name == "describe":
        raise settings.problem("[mcp.describe] needs another name: scripts have mcp.describe().")


def _expand(value: Any, used: dict[str, str], server: str, secret: bool = False) -> Any:
    """Puts in each ${VARIABLE}. What goes into `env`, `headers` or `url` is noted in `used`."""

    def look_up(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise settings.problem(
                f"[mcp.{server}] uses the variable {found[1]}, which is not set."
            )
        text = os.environ[found[1]].strip()
        if secret and not os.path.isabs(text):
            used[text] = f"[{found[1]} masked]"
        return text

    if isinstance(value, dict):
        return {
            key: _expand(each, used, server, secret or key in ("env", "headers", "url"))
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [_expand(each, used, server, secret) for each in value]
    return re.sub(r"\$\{(\w+)\}", look_up, value) if isinstance(value, str) else value
