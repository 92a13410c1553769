"""--schema: the answer must be JSON that validates."""

import json
import os
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable

from llmbox.errors import UsageError
from llmbox.redaction.vault import Vault

_FENCED = re.compile(
    r"^(```+|~~~+)(?:json)?[ \t]*\n(.*?)\n\1[ \t]*$", re.DOTALL | re.MULTILINE | re.I
)


class Schema:
    def __init__(self, source: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        try:
            given: Any = (
                dict(source)
                if isinstance(source, Mapping)
                else json.loads(Path(source).read_bytes())
            )
            kind = jsonschema.validators.validator_for(given if isinstance(given, dict) else {})
            kind.check_schema(given)
        except OSError as error:
            raise UsageError(f"Cannot read the schema {source}: {error.strerror}.") from error
        except (ValueError, jsonschema.SchemaError) as error:
            reason = str(error).partition("\n")[0]
            raise UsageError(f"--schema is not a valid JSON Schema: {reason}") from error
        self.text = json.dumps(given, ensure_ascii=False)
        self._validator = kind(given, registry=Registry())  # an empty one, which fetches nothing

    def fit(self, reply: str, vault: Vault) -> tuple[str, str | None]:
        """The reply's JSON, out of any fence; and why it does not fit, if it does not."""
        fenced = _FENCED.search(reply)
        text = (fenced[2] if fenced else reply).strip()
        try:
            value = json.loads(vault.restore(text, in_json=True), parse_constant=_no)
            errors = list(islice(self._validator.iter_errors(value), 5))
        except (ValueError, RecursionError) as error:
            return text, f"it is not JSON: {error}"
        except Unresolvable as error:
            raise UsageError(f"--schema refers to {error.ref}, which is not in it.") from error
        return text, "; ".join(
            f"{e.json_path}: {_brief(e.message, vault.values_for(text))}" for e in errors
        ) or None


def _brief(message: str, values: Mapping[str, str]) -> str:
    """It quotes the answer, whose real values the model must not be shown."""
    for name, value in values.items():
        message = message.replace(repr(value)[1:-1], name.lstrip("\"'"))
    return message[-300:]


def _no(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number")
