import os
import re
from collections.abc import Sequence
from pathlib import Path

from llmbox.capabilities.protocol import Needs, Scope
from llmbox.config.variables import Secrets, Variable, Variables
from llmbox.redaction.masking import Mask
from llmbox.sandbox.capability import Call, Method, Result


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
        redactor = scope.gate.ledger.redactor
        for name, value in self._variables.plain.items():
            if self._values[name] == value:
                redactor.consider(name, value, is_masked=True)
        redactor.withhold(self._secrets.disguises)

    @property
    def description(self) -> str:
        names = ", ".join([*self._values, *(f"{name} (unset)" for name in self._unset)])
        text = (self.folder / "api.d.ts").read_text("utf-8").replace("$names", names)
        if self._secrets.all:
            pairs = ", ".join(f"{each.variable} for {each.host}" for each in self._secrets.all)
            text += (self.folder / "secrets.d.ts").read_text("utf-8").replace("$secrets", pairs)
        return text

    def forget_use(self) -> None:
        self._used, self._variables.all_used = set(), False

    def needs(self) -> Needs:
        names = self._used - {each.variable for each in self._secrets.all}
        least = Needs({"env": self._names if self._variables.all_used else sorted(names)})
        unused = "|".join(map(re.escape, {*self._names} - names))
        if_it_has = rf"\benv\W{{1,2}}(?:{unused})\b", Needs({"env": self._names})
        return least._replace(if_it_has=if_it_has) if unused else least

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
