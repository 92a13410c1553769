"""The person's config.toml and instructions.md. A flag beats a variable, which beats these."""

import os
import re
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from llmbox.config.folders import make_private_folder, settings_folder
from llmbox.config.options import Limits, LoopOptions
from llmbox.errors import UsageError
from llmbox.system.drafts import write_whole

T = TypeVar("T")

JAIL_LIMITS = ("exec_max_memory", "exec_max_processes")

# The type of each key. "*" stands for any name, and a list for an array.
_SERVER = {
    "model": str,
    "base_url": str,
    "key_variable": str,
    "context_window": int,
    "max_output_tokens": int,
    "tools": bool,
}
_SHAPE = {
    "provider": str,
    **_SERVER,
    "timeout": float,
    "max_memory": int,
    "max_rounds": int,
    "max_output": int,
    "redact": [str],  # or a switch
    **dict.fromkeys(JAIL_LIMITS, int),
    "endpoints": {"*": {**_SERVER, "protocol": str}},
    "hosts": {
        "*": dict.fromkeys(("client_cert", "client_key", "password_variable", "ca_cert"), str)
    },
    "profiles": {"*": dict},  # each is checked when it is used
    "mcp": {
        "*": {
            "command": str,
            "args": [str],
            "env": {"*": str},
            "cwd": str,
            "url": str,
            "headers": {"*": str},
            "transport": str,
            "timeout": float,
        }
    },
}
_KINDS = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    dict: "a table",
    list: "an array",
}


def file() -> Path:
    return settings_folder() / "config.toml"


def problem(reason: str) -> UsageError:
    return UsageError(f"{file()}: {reason}")


def load() -> dict[str, Any]:
    if not (text := _read(file())):
        return {}
    import tomllib

    try:
        found = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise problem(str(error)) from error
    _check(found, _SHAPE | ({"redact": bool} if isinstance(found.get("redact"), bool) else {}), "")
    for name in JAIL_LIMITS:
        if found.get(name, 1) < 1:
            raise problem(f"{name} must be at least 1, not {found[name]}")
    return found


def instructions() -> str:
    return _read(settings_folder() / "instructions.md").strip()


def options(group: type[T], given: Mapping[str, Any]) -> T:
    """An option class, with the file's limits where none was given."""
    if group not in (Limits, LoopOptions):
        return group(**given)
    names = {each.name for each in fields(group)}  # type: ignore[arg-type]
    defaults = {name: value for name, value in load().items() if name in names}
    try:
        group(**defaults)
    except UsageError as error:
        flag, _, reason = str(error).partition(" ")
        raise problem(f"{flag[2:].replace('-', '_')} {reason}") from error
    return group(**defaults | dict(given))


def remember(provider: str, model: str, base_url: str | None, key_variable: str | None) -> None:
    """Comments and layout are kept, and so is a server that no longer applies, as a comment."""
    import tomlkit

    path, old = file().resolve(), load()
    document = tomlkit.parse(_read(path))
    moved = old.get("base_url") != base_url or old.get("provider", provider) != provider
    of_the_server = ("base_url", "key_variable", "context_window", "max_output_tokens")
    dropped = [name for name in of_the_server if moved and name in old]
    for name in dropped:
        del document[name]
    chosen = tomlkit.item(provider)
    if dropped:
        chosen.comment("was with " + ", ".join(f"{name} = {old[name]!r}" for name in dropped))
    server = {"base_url": base_url, "key_variable": key_variable}
    document.update({"provider": chosen, "model": model} | {k: v for k, v in server.items() if v})
    _write(path, tomlkit.dumps(document))


def append(tables: Mapping[str, Any]) -> None:
    """As text at the end, so that nothing before it can change."""
    import tomllib

    import tomlkit

    path = file().resolve()
    old = _read(path)
    text = old + ("\n" if old.endswith("\n") else "\n\n" if old else "") + tomlkit.dumps(tables)
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        name = next(iter(tables))
        reason = f"nothing can be added to {name} = {{...}}. Write it as [{name}.NAME] tables."
        raise problem(reason) from error
    _write(path, text)


def _write(path: Path, text: str) -> None:
    try:
        make_private_folder(path.parent)
        write_whole(path, text.encode(), 0o600)
    except OSError as error:
        raise problem(f"it cannot be written: {error.strerror}.") from error


def _read(path: Path) -> str:
    if not os.path.exists(path):
        return ""
    import webencodings

    try:
        text: str = webencodings.decode(path.read_bytes(), "utf-8", "strict")[0]
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise UsageError(f"{path} is not UTF-8. Save it again as UTF-8.") from error
    return text


def _check(value: Any, shape: Any, key: str) -> None:
    kind = shape if isinstance(shape, type) else type(shape)
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise problem(f"{key} must be {_KINDS[kind]}.")
    for item in value if kind is list else ():
        _check(item, shape[0], f"each of {key}")
    for name, inner in value.items() if isinstance(shape, dict) else ():
        dotted = f"{key}.{name}".removeprefix(".")
        if name not in shape and "*" not in shape:
            no_keys = "Keys stay in the environment. " if re.search("key|token", name) else ""
            raise problem(f"unknown key {dotted}. {no_keys}There can be: {', '.join(shape)}.")
        _check(inner, shape.get(name, shape.get("*")), dotted)
