"""Whether a provider is set up, without a request."""

from importlib.util import find_spec

from llmbox.providers.clouds import setup
from llmbox.providers.registry import Row, providers


def lack(row: Row, base_url: str | None = None) -> str | None:
    has_key = bool(setup.first_set(*row.key_variables))
    if row.module in setup.MODULES:
        return setup.missing(row.module, row.default_model or "", base_url, has_key)
    if row.key_variables and row.needs_key and not (has_key or base_url):
        return " or ".join(row.key_variables)
    return None


def describe(row: Row, base_url: str | None) -> str:
    if row.module == "local" and not find_spec("mistralrs"):
        return "needs the `local` extra"
    if lacking := lack(row, base_url):
        return f"needs {lacking}"
    if setup.first_set(*row.key_variables):
        return "set up"
    if row.module in setup.MODULES and not setup.has_credentials(row.module):
        return "no credentials seen: the cloud's own search for them may still find some"
    return "set up, if its server is running" if row.base_url else "set up"


def way_out(chosen: str) -> str:
    """For when the chosen provider has no key. Another is only suggested, never used unasked."""
    ready = [
        f"--provider {name} ({variable} is set)"
        for name, row in providers().items()
        if name != chosen
        and (variable := next(filter(setup.first_set, row.key_variables), None))
        and not lack(row)
    ]
    if find_spec("mistralrs"):
        ready.append("--provider local (a small model, which needs no key)")
    if ready:
        return f"Set it, or use {' or '.join(ready)}."
    return "Set it, or choose another --provider: `llmbox doctor` lists what each one needs."
