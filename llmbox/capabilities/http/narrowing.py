"""The least that a saved job needs, to make the requests that a script made."""

from collections import defaultdict
from collections.abc import Iterator

from llmbox.capabilities.http.hosts import HostRule, Mode, deciding
from llmbox.capabilities.http.reach import Target
from llmbox.config.variables import Secret


class Footprint:
    """A job keeps the paths that were granted, since those it asks for may change each day."""

    def __init__(self) -> None:
        self._modes: dict[str, dict[str, Mode]] = defaultdict(dict)  # by host, and then by path
        self._rules: dict[str, list[HostRule]] = {}

    def add(self, target: Target, method: str, rules: list[HostRule]) -> None:
        """A host with no port grants them all, so a default one stays unless that was granted."""
        any_port = not rules or any(each.port is None for each in rules)
        host = target.authority if any_port else f"{target.host}:{target.port}"
        path = rule.path if (rule := deciding(rules, target.path)) else ""
        modes, self._rules[host] = self._modes[host], rules
        modes[path] = max(Mode.for_method(method), modes.get(path, Mode.READ))

    @property
    def has_sent(self) -> bool:
        """By a method that does more than read."""
        return any(mode > Mode.READ for used in self._modes.values() for mode in used.values())

    def hosts(self) -> Iterator[str]:
        for host, used in sorted(self._modes.items()):
            # A path that was granted less than the one above it must stay so.
            fenced = {
                rule.path: Mode.READ
                for rule in self._rules[host]
                if any(rule.path.startswith(f"{x}/") and rule.mode < used[x] for x in used)
            }
            yield from (f"{host}{path}{x.suffix}" for path, x in sorted((fenced | used).items()))

    def narrowed(self, secret: Secret) -> Secret:
        rule = HostRule.parse(secret.host, secret.variable)
        hosts = [host for host, rules in self._rules.items() if rule in rules]
        used = (
            mode
            for host in hosts
            for path, mode in self._modes[host].items()
            if path == rule.path or rule.path.startswith(f"{path}/")
        )
        mode = min(rule.mode, max(used, default=Mode.READ))
        return secret._replace(host=rule.place + mode.suffix)
