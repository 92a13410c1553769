"""The failures that callers can catch.

Error
├── UsageError      a bad option, mount or key, or a broken installation
├── ScriptError     the script given to `run` failed
├── NoAnswerError   the model gave no answer within its rounds, no job to save, or no rows
└── ProviderError   the provider failed or refused
"""

import errno

TYPE_CHECKING = False  # importing typing would delay the first worker's start
if TYPE_CHECKING:
    from llmbox.outcomes import Round, Usage


class Error(Exception):
    """The base of every failure that llmbox reports."""


class UsageError(Error):
    """The run cannot start as it was asked for."""


class KeywordError(UsageError, TypeError):
    """The value is not quoted, since it may be a key."""

    def __init__(self, keyword: str, wanted: str, given: object) -> None:
        super().__init__(f"{keyword} takes {wanted}, not {type(given).__name__}")


class ScriptError(Error):
    """The script failed. `output` is what it had printed by then."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class _Unanswered(Error):
    """It keeps what the run had done by then."""

    rounds: "tuple[Round, ...]" = ()
    usage: "Usage"
    id: str = ""


class NoAnswerError(_Unanswered):
    """The model gave no answer within the rounds, no job for `save`, or no rows for `out`."""

    answer: str | None = None  # if only the job or the rows are missing


class ProviderError(_Unanswered):
    """The provider failed, after any retries, or refused to answer."""


class CallError(Exception):
    """A script's call failed. It gets an Error with this message, `code` and `properties`."""

    def __init__(self, code: str, message: str, **properties: object) -> None:
        super().__init__(message)
        self.code = code
        self.properties = properties


class ChosenStatus(Exception):
    """The script succeeded, and chose this exit status."""


def no_room(what: str, cause: OSError | None = None) -> CallError:
    """For a write in TMPDIR that failed."""
    if cause and cause.errno == errno.EFBIG:
        return CallError(
            "EFBIG", f"EFBIG: {what} needs a larger temporary file than `ulimit -f` allows"
        )
    return CallError(
        "ENOSPC",
        f"ENOSPC: the temporary folder (TMPDIR) is full, and {what} needs room there. Free some,"
        " or set TMPDIR to a folder on a larger disk",
    )
