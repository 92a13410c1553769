"""What scripts and programs are given of the environment."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from llmbox.errors import KeywordError, UsageError

_WORD_OR_NUMBER = re.compile(r"[A-Za-z][a-z]{,14}|[A-Z]{,15}|\d{,12}")


class Variable(NamedTuple):
    """One that a script may read. Without a value of its own, it has the process's."""

    name: str
    value: str | None = None

    @classmethod
    def parse(cls, name: str, value: object = ...) -> Self:
        if not name or "=" in name:
            example = name.partition("=")[0] or "API_KEY"  # the rest may be a secret
            raise UsageError(f"--env takes a name alone: export it, and pass --env {example}")
        return cls(name, None if value is ... else _text("env", value))

    def __repr__(self) -> str:
        return self.name


class Secret(NamedTuple):
    """A value that a script may send to its host, but never sees."""

    variable: str
    host: str  # with any port and mode, as the person gave it
    value: str

    @classmethod
    def parse(cls, spec: str, given: object = ...) -> Self:
        """Unless a value is given, it is that of the process's variable."""
        if not (found := re.fullmatch(r"(\w+)@([^@]+)", spec, re.ASCII)):
            # The argument is not repeated, in case it is the value itself.
            raise UsageError(
                "--secret takes a variable's name and a host: API_TOKEN@api.example.com"
            )
        value = os.environ.get(found[1], "") if given is ... else _text("secrets", given)
        if not (value := value.strip()):
            fault = "is not set" if given is ... else "was given an empty value"
            raise UsageError(f"--secret for {found[2]}: its variable {found[1][:40]} {fault}.")
        if not value.isprintable():
            raise UsageError(f"--secret: {found[1]} has a line break or another control character.")
        return cls(found[1], found[2], value)

    @property
    def disguises(self) -> dict[str, str]:
        """The texts that give it away, and what to show for each.

        A value such as `admin` could be data, so it counts only where it stands as a credential.
        """
        if is_distinctive(self.value):
            return {self.value: self.placeholder}
        places = (":{}@", "Bearer {}")
        return {each.format(self.value): each.format(self.placeholder) for each in places}

    @property
    def placeholder(self) -> str:
        """URL-encoding leaves it as it is, and it is the same in every run."""
        return f"llmbox-secret-{self.variable}-placeholder"

    def __repr__(self) -> str:
        return f"{self.variable}@{self.host}"


class Secrets:
    def __init__(self, granted: Sequence[Secret]) -> None:
        self.all = granted
        self.used: set[str] = set()  # the variables whose placeholders the script took

    @property
    def disguises(self) -> dict[str, str]:
        return {text: shown for each in self.all for text, shown in each.disguises.items()}


class Variables:
    def __init__(self, plain: Mapping[str, str]) -> None:
        self.plain = plain  # with any secret in them concealed
        self.all_used = False  # a program had them, and which it read is unknown


def is_distinctive(value: str) -> bool:
    """Whether text that holds the value must have got it from the credential, and not by chance."""
    return len(value) >= 8 and not _WORD_OR_NUMBER.fullmatch(value)


def _text(keyword: str, value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise KeywordError(keyword, "a dict whose values are strings", value)
    return value
