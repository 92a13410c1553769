"""All that can be granted. Grants open in this order, so each finds what those before it hold."""

from importlib import import_module

from llmbox.capabilities.protocol import Grant

_FOLDERS = (
    "fs",
    "stdin",
    "http",
    "env",
    "mcp",
    "proc",
    "lsp",
    "agents",
    "skills",
    "functions",
    "out",
    "job",
)

GRANTS: tuple[type[Grant], ...] = tuple(
    import_module(f"llmbox.capabilities.{folder}.grant").GRANT for folder in _FOLDERS
)
