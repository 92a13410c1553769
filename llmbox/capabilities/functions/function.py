"""A Python function as a script sees it: its declaration, and the check of its arguments.

A script passes arguments by position. Those that Python takes only by keyword come last, in an
object.
"""

import functools
import inspect
import json
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from inspect import Parameter
from types import SimpleNamespace
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from llmbox.capabilities.functions.marking import is_read_only
from llmbox.errors import CallError, KeywordError, UsageError
from llmbox.sandbox import typescript
from llmbox.system.wording import cut

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_MAX_DOCSTRING = 2000


class Function:
    def __init__(self, name: object, act: Any) -> None:
        if not (isinstance(name, str) and re.fullmatch(r"(?!__)[^\W\d]\w*", name)):
            raise UsageError(
                f"functions: a script cannot call host.{name}. Use letters, digits and _."
            )
        if not callable(act):
            raise KeywordError(f"functions[{name!r}]", "a function", act)
        self.name, self.act, self.is_read_only = name, act, is_read_only(act)
        # What `partial` has bound by keyword, a script must neither see nor change.
        self._bound = getattr(inspect.unwrap(act), "keywords", {})
        self._signature = _signature(act)
        self._all = [e for e in self._signature.parameters.values() if e.name not in self._bound]
        self._checks = {each.name: self._check_for(each) for each in self._all}
        self._positional = [each for each in self._all if each.kind in _POSITIONAL]
        self._by_keyword = {each.name: each for each in self._all if each.kind == each.KEYWORD_ONLY}
        self._rest = next((e for e in self._all if e.kind == e.VAR_POSITIONAL), None)
        self._others = next((e for e in self._all if e.kind == e.VAR_KEYWORD), None)
        self._has_options = bool(self._by_keyword or self._others) and not self._rest
        if self._rest and any(each.default is each.empty for each in self._by_keyword.values()):
            raise UsageError(
                f"functions: a script cannot pass {name} a keyword after *{self._rest.name}."
            )

    @functools.cached_property
    def declaration(self) -> str:
        parts = [self._member(each) for each in self._positional]
        if self._rest:
            parts.append(f"...{self._rest.name}: Array<{self._type(self._rest)}>")
        if self._has_options:
            members = [*map(self._member, self._by_keyword.values())]
            members += [f"[name: string]: {self._type(self._others)}"] if self._others else []
            needed = any(each.default is each.empty for each in self._by_keyword.values())
            parts.append(f"options{'' if needed else '?'}: {{ {'; '.join(members)} }}")
        text = inspect.getdoc(_innermost(self.act))
        comment = f"// {typescript.one_line(text, _MAX_DOCSTRING)}\n" if text else ""
        return f"{comment}{self.name}({', '.join(parts)}): {self._returns()};"

    def named(self, given: Mapping[int, Any]) -> dict[str, Any]:
        """A script's arguments by their parameters' names, still as JSON."""
        count = len(self._positional)
        named = {e.name: given[at] for at, e in enumerate(self._positional) if at in given}
        if self._rest:
            return named | {self._rest.name: [given[at] for at in sorted(given) if at >= count]}
        if max(given, default=-1) >= count + self._has_options:
            raise self._misuse("it was given too many arguments")
        if not isinstance(options := given.get(count, {}), dict):
            raise self._misuse("options must be an object")
        for name in options:
            is_free = self._others and name not in self._checks and name not in self._bound
            if not (name in self._by_keyword or is_free):
                raise self._misuse(f"it has no option {name}")
        return named | options

    def bind(self, named: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """The arguments and keywords to call it with, checked against its annotations."""
        for each in (*self._positional, *self._by_keyword.values()):
            if each.name not in named and each.default is each.empty:
                raise self._misuse(f"{each.name} is missing")
        arguments = [
            self._checked(each, each.name, named[each.name]) if each.name in named else each.default
            for each in self._positional
        ]
        if rest := self._rest:
            return [*arguments, *(self._checked(rest, rest.name, e) for e in named[rest.name])], {}
        keywords = {
            name: self._checked(parameter, name, named[name])
            for name in named.keys() - {each.name for each in self._positional}
            if (parameter := self._by_keyword.get(name, self._others))
        }
        return arguments, keywords

    def _checked(self, parameter: Parameter, name: str, value: Any) -> Any:
        try:  # as JSON, so that a string can be a datetime and an object a dataclass
            return self._checks[parameter.name].validate_json(json.dumps(value), strict=True)
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, (name, *each['loc'])))}: {each['msg']}"
                for each in error.errors()
            )
            raise self._misuse(cut("; ".join(faults), 1000)) from None

    def _misuse(self, reason: str) -> CallError:
        usage = self.declaration.rpartition("\n")[2]
        return CallError("ERR_INVALID_ARG_TYPE", f"host.{self.name}: {reason}. It is {usage}")

    def _check_for(self, parameter: Parameter) -> TypeAdapter[Any]:
        try:
            check = TypeAdapter(self._resolved(parameter.annotation))
            check.rebuild()
        except Exception as error:  # an annotation can be any expression
            reason = str(error).partition("\n")[0][:200]
            raise UsageError(
                f"functions: {self.name}'s parameter {parameter.name} cannot be checked ({reason})."
                " Give it a type that JSON can carry, or bind it with a wrapper."
            ) from error
        return check

    def _resolved(self, annotation: Any) -> Any:
        if annotation is Parameter.empty:
            return Any
        module = sys.modules.get(getattr(inner := _innermost(self.act), "__module__", ""))
        names = getattr(inner, "__globals__", vars(module) if module else {})
        holder = SimpleNamespace(__annotations__={"it": annotation})
        return get_type_hints(holder, names, include_extras=True)["it"]

    def _member(self, parameter: Parameter) -> str:
        mark = "" if parameter.default is parameter.empty else "?"
        is_shown = mark and isinstance(parameter.default, str | int | float)
        default = (
            f" /* default {typescript.one_line(json.dumps(parameter.default), 100)} */"
            if is_shown
            else ""
        )
        return f"{parameter.name}{mark}: {self._type(parameter)}{default}"

    def _type(self, parameter: Parameter) -> str:
        with suppress(Exception):
            return _described(self._checks[parameter.name].json_schema())
        return "any"

    def _returns(self) -> str:
        with suppress(Exception):  # a result is converted, whatever its annotation
            returned = self._resolved(self._signature.return_annotation)
            return _described(TypeAdapter(returned).json_schema(mode="serialization"))
        return "any"


def _described(schema: dict[str, Any]) -> str:
    return typescript.type_of(schema) + (
        typescript.note(schema) if "properties" not in schema else ""
    )


def _signature(act: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(act)
    except ValueError:  # some built-ins have none
        return inspect.Signature([Parameter("values", Parameter.VAR_POSITIONAL)])


def _innermost(act: Any) -> Any:
    act = inspect.unwrap(act)
    return _innermost(act.func) if isinstance(act, functools.partial) else act
