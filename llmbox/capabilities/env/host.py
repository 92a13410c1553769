import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from llmbox.capabilities.protocol import Needs, Scope
from llmbox.config.variables import Secrets, Variable, Variables, is_distinctive
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sandbox.masking import Mask

_CREDENTIAL_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH(?!OR\b|OR_)|COOKIE|BEARER|JWT|_(PWD?|PAT)$",
    re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")


class Environment:
    folder = Path(__file__).parent

    def __init__(self, granted: Sequence[Variable], scope: Scope) -> None:
        names = [each.name for each in granted]
        self._names, self._secrets = names, scope.own.get(Secrets) or Secrets(())
        secrets = self._secrets.all
        conceal = Mask(self._secrets.disguises)
        values = {name: os.environ.get(name) if own is None else own for name, own in granted}
        found = {name: value for name, value in values.items() if value is not None}
        whole = scope.run.one(Variables, lambda: Variables({k: conceal(found[k]) for k in found}))
        self._variables = scope.own.hold(Variables(whole.plain if names else {}))
        self._used: set[str] = set()
        if secrets:
            flags = [*(f"--secret {each!r}" for each in secrets), *(f"--env {x}" for x in names)]
            scope.hints["env"] = " ".join(flags)
        self._unset = [name for name in names if name not in self._variables.plain]
        if scope.delegate:
            scope.cautions.extend(
                f"--env {x}: it is not set. Export it first." for x in self._unset
            )
        self._values = {**self._variables.plain} | {
            each.variable: each.placeholder for each in secrets
        }
        self.methods: dict[str, Method] = {"env.get": self._get, "env.all": self._all}
        scope.gate.ledger.mask.add(self._credentials())

    @property
    def description(self) -> str:
        names = ", ".join([*self._values, *(f"{name} (unset)" for name in self._unset)])
        text = (self.folder / "api.d.ts").read_text("utf-8").replace("$names", names)
        if self._secrets.all:
            pairs = ", ".join(f"{each.variable} for {each.host}" for each in self._secrets.all)
            text += (self.folder / "secrets.d.ts").read_text("utf-8").replace("$secrets", pairs)
        return text

    def _credentials(self) -> dict[str, str]:
        """What to mask in output, and what to show instead."""
        found, in_urls = {}, {}
        for name, value in self._variables.plain.items():
            if _CREDENTIAL_NAME.search(name) and self._values[name] == value:
                found[value.strip()] = f"[{name} masked]"
            for password in _URL_PASSWORD.findall(value):
                found |= dict.fromkeys((password, unquote(password)), "[password masked]")
                in_urls[f":{password}@"] = ":[password masked]@"
        found = {value: shown for value, shown in found.items() if is_distinctive(value)}
        return found | in_urls | self._secrets.disguises

    def forget_use(self) -> None:
        self._used, self._variables.all_used = set(), False

    def needs(self) -> Needs:
        names = self._used - {each.variable for each in self._secrets.all}
        return Needs({"env": self._names if self._variables.all_used else sorted(names)})

    async def _get(self, call: Call) -> Result:
        name = call.argument("name", str)
        self._use({name} & {*self._values, *self._unset})
        return Result(self._values.get(name))

    async def _all(self, call: Call) -> Result:
        self._use(set(self._values))
        return Result(self._values)

    def _use(self, names: set[str]) -> None:
        self._used |= names
        self._secrets.used |= names
