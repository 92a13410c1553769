from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from llmbox.effects.receipt import Section
from llmbox.system.wording import count, some

_MAX_HOSTS = 3


@dataclass(frozen=True)
class Requested:
    method: str
    url: str
    status: int | None  # None if no response came


def _summary(requests: Sequence[Requested], totals: Mapping[str, int]) -> str:
    hosts = list(dict.fromkeys(each.url.split("/")[2] for each in requests))
    return f"{count(totals['requests'], 'request')} to {some(hosts, _MAX_HOSTS)}"


REQUESTS = Section(
    "requests", Requested, _summary, lambda e: f"{e.method} {e.url} ({e.status or 'no response'})"
)
