"""Asks the person before a model first contacts a host that they did not name.

Plain --http allows any host, and a model that has read the person's data could send it there.
"""

import re
from collections.abc import Iterator

from llmbox.capabilities.http.hosts import canonical
from llmbox.capabilities.http.reach import HostRefusal, Target
from llmbox.capabilities.protocol import Scope
from llmbox.config.variables import Secrets, Variables
from llmbox.sandbox.capability import Clock

_HOST = re.compile(r"(?<![\w.@-])(\[[\da-f:.]+\]|\w[\w.-]*)(?::(\d+))?(?![\w@])")


class KnownHosts:
    """One session's."""

    def __init__(self) -> None:
        self.named: set[tuple[str, int | None]] = set()
        self.answers: dict[str, bool] = {}  # by authority


class Consent:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._known = scope, scope.session.one(KnownHosts)

    def learn(self) -> None:
        """The hosts in the question and in the values of flags."""
        scope, variables = self._scope, self._scope.own.get(Variables)
        texts = [*scope.asked, *scope.outcome.parameters.values()]
        texts += variables.plain.values() if variables else ()
        self._known.named.update(each for text in texts for each in hosts_in(text))

    async def require(self, target: Target, clock: Clock) -> None:
        if not (self._scope.asked and self._has_seen_data):
            return
        self.learn()
        host, answers = _plain(target.host), self._known.answers
        if self._known.named & {(host, None), (host, target.port)}:
            return
        if not await self._scope.gate.trusts(clock, target.authority, target.url, answers):
            raise HostRefusal(target.authority, "the user said no. Do not try another way round")

    @property
    def _has_seen_data(self) -> bool:
        scope = self._scope
        others = sum(getattr(each, "reaches_out", True) for each in scope.opened) - 1
        return bool(others or scope.gate.ledger.files_read or scope.own.get(Secrets))


def hosts_in(text: str) -> Iterator[tuple[str, int | None]]:
    for host, port in _HOST.findall(re.sub(r"(?<=://)[^\s/@]*@", "", text.lower())):
        yield _plain(host), int(port) if port else None


def _plain(host: str) -> str:
    return canonical(host.rstrip(".")).removeprefix("www.")
