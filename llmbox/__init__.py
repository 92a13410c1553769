"""Ask a model about files and APIs. It answers by writing JavaScript that runs in a sandbox.

The names in `__all__` are the public API; every module in the package is private.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from llmbox.api import AskResult, RunResult, ask, ask_async, run
    from llmbox.errors import Error, NoAnswerError, ProviderError, ScriptError, UsageError
    from llmbox.providers.protocol import Usage
    from llmbox.records import Receipt, Round
    from llmbox.version import __version__
else:

    def __getattr__(name: str) -> object:
        """Load the API on first use: every worker imports this file, and needs none of it."""
        if name in __all__:
            for module in ("version", "errors", "api"):
                names = vars(__import__(f"llmbox.{module}", fromlist=[name]))
                if name in names:
                    return names[name]
        raise AttributeError(f"module 'llmbox' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


del TYPE_CHECKING

__all__ = [
    "AskResult",
    "Error",
    "NoAnswerError",
    "ProviderError",
    "Receipt",
    "Round",
    "RunResult",
    "ScriptError",
    "Usage",
    "UsageError",
    "__version__",
    "ask",
    "ask_async",
    "run",
]
