"""What happens in a run. The terminal and the Python API consume the same events."""

from dataclasses import dataclass

from llmbox.charts.chart import Chart
from llmbox.effects.evidence import Citation
from llmbox.outcomes import Data, Round, Usage
from llmbox.providers.protocol import Downloading, Loading, Text
from llmbox.providers.retries import Retrying
from llmbox.sandbox.capability import Progress
from llmbox.sandbox.sandbox import Output


@dataclass(frozen=True)
class Script:
    """A round begins."""

    number: int
    code: str
    prose: str  # what the model said before it


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Answer:
    text: str
    citations: tuple[Citation, ...] = ()
    untraced: tuple[str, ...] = ()  # its figures that no output, preview or question holds


Event = (
    (Downloading | Loading | Text | Retrying | Usage | Notice)  # while the model replies
    | (Script | Output | Progress | Chart | Round)  # while a script runs
    | (Answer | Data)
)
