"""The MCP servers in config.toml."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from llmbox.cli.render.streams import complain, say
from llmbox.cli.signals import run_to_end
from llmbox.config import settings


def group() -> typer.Typer:
    app = typer.Typer(name="mcp", help="List, import and log in to MCP servers.")
    app.command("list")(_list)
    app.command("import")(_import)
    app.command("login")(_login)
    return app


def _list() -> None:
    """Show the servers in config.toml."""
    servers = settings.load().get("mcp", {})
    if not servers:
        complain(f"{settings.file()} has no MCP servers. `llmbox mcp import FILE` copies some in.")
    for name, table in servers.items():
        say(f"{name:{max(map(len, servers))}}  {_whereabouts(table)}")


def _import(file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Copy the servers of an mcpServers JSON file into config.toml."""
    from llmbox.capabilities.mcp.importing import import_servers

    say("\n".join(import_servers(file)))


def _login(name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Log in to a server with OAuth, in a browser."""
    from llmbox.capabilities.mcp.launch import Launch

    launch = Launch.named(name, "mcp login")
    from llmbox.capabilities.mcp.oauth import log_in  # slow, so after a bad name is found

    run_to_end(log_in(launch))
    say(f"Logged in to {name}.")


def _whereabouts(table: Mapping[str, Any]) -> str:
    """A program or a host alone: arguments, and every other part of a URL, can hold a key."""
    if program := re.match(r"[^\s=]+", table.get("command", "")):
        return program[0]
    host = re.match(r"(\w+://)(?:.*@)?([^/?#]*)", url := table.get("url", ""))
    if host and not re.search(r"://.*[/?#].*@", url):
        return host[1] + host[2]
    return url if re.fullmatch(r"\$\{\w+\}", url) else "(see config.toml)"
