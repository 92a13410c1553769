"""The lines at the top of a saved job that give its parameters and its placeholders."""

import json
import re
from collections.abc import Mapping

from llmbox.errors import UsageError
from llmbox.redaction.vault import PLACEHOLDER, Vault

MARK = "// Saved by llmbox. This comment grants nothing; the flags that you run it with do."
_VALUES = "// Placeholders: "
_HEADER = re.compile(rf"{re.escape(MARK)}\r?\n((?:// Parameter .*\n)*)(?:{_VALUES}(.*))?")


def header(parameters: Mapping[str, str], placeholders: Mapping[str, str]) -> str:
    lines = [f"// Parameter {name}, saved with {json.dumps(x)}\n" for name, x in parameters.items()]
    lines += [f"{_VALUES}{json.dumps(placeholders)}\n"] * bool(placeholders)
    return f"{MARK}\n{''.join(lines)}"


def restored_values(script: str, vault: Vault) -> dict[str, str]:
    """What a saved job's placeholders stand for. The vault learns them, to redact them again."""
    if not ((found := _HEADER.match(script)) and found[2]):
        return {}
    try:
        values = dict(json.loads(found[2]))
        for name, value in values.items():
            if not (re.fullmatch(f"[\"']?{PLACEHOLDER}", name) and isinstance(value, str)):
                raise ValueError(f"{name} is not a placeholder with a text for its value")
            if name[0].isalpha():
                vault.add(name, value)
    except (ValueError, TypeError) as error:
        raise UsageError(f"The job's line of placeholders is damaged: {error}") from None
    return values


def without_values(script: str) -> str:
    """So that the history does not keep them."""
    found = _HEADER.match(script)
    return script[: found.start(2)] + script[found.end(2) :] if found and found[2] else script


def require(script: str, given: Mapping[str, str]) -> None:
    found = _HEADER.match(script)
    names = re.findall(r"(?m)^// Parameter ([\w-]+)", found[1]) if found else []
    if missing := [f"--arg {name}=VALUE" for name in names if name not in given]:
        raise UsageError(
            f"This job needs {' '.join(missing)}. The comment at its top has an example."
        )
