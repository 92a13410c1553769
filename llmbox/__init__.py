"""Ask a model about files and APIs. It answers by writing JavaScript that runs in a sandbox.

The names in `__all__` are the public API; every module in the package is private.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from llmbox.agent.events import Answer, Event, Notice, Script
    from llmbox.api.results import AskResult, Receipt, RunResult
    from llmbox.api.session import Session, ask, ask_async, run
    from llmbox.capabilities.functions.marking import read_only
    from llmbox.charts.chart import Chart
    from llmbox.effects.receipt import Effect
    from llmbox.errors import Error, NoAnswerError, ProviderError, ScriptError, UsageError
    from llmbox.outcomes import Round, Usage
    from llmbox.providers.protocol import Downloading, Loading, Text
    from llmbox.providers.retries import Retrying
    from llmbox.sandbox.capability import Progress
    from llmbox.sandbox.sandbox import Output
    from llmbox.version import __version__
else:

    def __getattr__(name: str) -> object:
        """Load the API on first use: every worker imports this file, and needs none of it."""
        if name in __all__:
            for module in (
                "version",
                "errors",
                "api.session",
                "agent.events",
                "capabilities.functions.marking",
            ):
                names = vars(__import__(f"llmbox.{module}", fromlist=[name]))
                if name in names:
                    return names[name]
        raise AttributeError(f"module 'llmbox' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


del TYPE_CHECKING

__all__ = [
    "Answer",
    "AskResult",
    "Chart",
    "Downloading",
    "Effect",
    "Error",
    "Event",
    "Loading",
    "NoAnswerError",
    "Notice",
    "Output",
    "Progress",
    "ProviderError",
    "Receipt",
    "Retrying",
    "Round",
    "RunResult",
    "Script",
    "ScriptError",
    "Session",
    "Text",
    "Usage",
    "UsageError",
    "__version__",
    "ask",
    "ask_async",
    "read_only",
    "run",
]
