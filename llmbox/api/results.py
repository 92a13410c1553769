"""What the API returns. A test holds the receipt's fields to the registry."""

from dataclasses import dataclass, field
from typing import Any

from llmbox.capabilities.agents.receipt import Delegated
from llmbox.capabilities.functions.receipt import Invoked
from llmbox.capabilities.http.receipt import Requested
from llmbox.capabilities.mcp.receipt import Called
from llmbox.capabilities.proc.receipt import Ran
from llmbox.effects.evidence import Evidence
from llmbox.effects.receipt import Denied, Effect, Masked, Read, Written
from llmbox.outcomes import Round, Usage


@dataclass(frozen=True)
class Totals:
    """These go on counting when a list is full."""

    files_read: int = 0
    bytes_read: int = 0
    files_written: int = 0
    bytes_written: int = 0
    requests: int = 0
    calls: int = 0
    programs: int = 0
    agents: int = 0
    denied: int = 0
    skipped: int = 0
    functions: int = 0
    masked: int = 0


@dataclass(frozen=True)
class Receipt:
    """What a run's scripts used their capabilities for."""

    read: tuple[Read, ...] = ()
    written: tuple[Written, ...] = ()
    requests: tuple[Requested, ...] = ()
    calls: tuple[Called, ...] = ()
    programs: tuple[Ran, ...] = ()
    agents: tuple[Delegated, ...] = ()
    denied: tuple[Denied, ...] = ()
    skipped: tuple[Effect, ...] = ()  # by a dry run
    totals: Totals = field(default_factory=Totals)
    functions: tuple[Invoked, ...] = ()
    masked: tuple[Masked, ...] = ()


@dataclass(frozen=True)
class AskResult:
    answer: str
    rounds: tuple[Round, ...]
    usage: Usage
    receipt: Receipt
    id: str
    evidence: tuple[Evidence, ...] = ()
    rows: list[dict[str, Any]] | None = None  # with out=True
    untraced: tuple[str, ...] = ()  # figures in the answer that no script printed


@dataclass(frozen=True)
class RunResult:
    """`output` is everything that the script printed, in order; the others are its two streams."""

    output: str
    stdout: str
    stderr: str
    receipt: Receipt
    id: str
    exit_status: int = 0
    rows: list[dict[str, Any]] | None = None  # with out=True
