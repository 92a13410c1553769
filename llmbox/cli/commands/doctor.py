import asyncio
import os
import sys
from contextlib import aclosing

from llmbox.cli.render.streams import write
from llmbox.config.options import Limits
from llmbox.sandbox.sandbox import Confinement, Sandbox
from llmbox.version import __version__

_PACKAGES = ("mini-racer", "anthropic", "google-genai", "openai", "mcp", "mistralrs")


def doctor() -> None:
    """Show versions, which providers are set up and which confinement is on."""
    import platform

    from llmbox.config import settings
    from llmbox.providers.readiness import describe
    from llmbox.providers.registry import DEFAULT_PROVIDER, providers

    python = f"Python {platform.python_version()} on {platform.platform()}"
    _section("Versions", {"llmbox": f"{__version__}, {python}"} | _package_versions())
    found = asyncio.run(_try_worker())
    off = "off: this kernel does not offer it" if sys.platform == "linux" else "off: Linux only"
    layers = {
        "isolate": f"on: V8 {found.v8}, with no I/O of its own",
        "process": "on: one for each script, with an empty environment",
        "Landlock": "on: opening a file was denied" if found.landlock else off,
        "seccomp": "on: a system call off the list was denied" if found.seccomp else off,
        "bubblewrap": _try_jail(),
    }
    _section("Confinement", layers)
    # Last, since a fault in config.toml stops it here.
    rows, saved = providers(), settings.load()
    variables = [name for row in rows.values() for name in row.key_variables]
    _section("Keys", {name: "found" if os.environ.get(name) else "not set" for name in variables})
    urls = {saved.get("provider", DEFAULT_PROVIDER): saved.get("base_url")}
    states = {name: describe(row, urls.get(name)) for name, row in rows.items()}
    _section("Providers (no request was made)", states)


def _package_versions() -> dict[str, str]:
    from importlib.metadata import distributions

    return {
        name: next((each.version for each in distributions(name=name)), "not installed")
        for name in _PACKAGES
    }


async def _try_worker() -> Confinement:
    async with aclosing(
        Sandbox((), (), Limits(), {}, lambda *_: None, lambda _: None, ())
    ) as sandbox:
        return await sandbox.confinement()


def _try_jail() -> str:
    from llmbox.jail.jail import Jail, NoJail

    try:
        return f"on: {Jail().bwrap} started a jail, for --exec and --lsp"
    except NoJail as error:
        return f"off, so --exec and --lsp are refused: {error.reason}"


def _section(title: str, rows: dict[str, str]) -> None:
    width = max(18, *map(len, rows)) + 2
    write(sys.stdout, f"{title}\n" + "".join(f"  {k:<{width}}{v}\n" for k, v in rows.items()))
