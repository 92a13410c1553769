import asyncio
from collections.abc import Mapping
from pathlib import Path

from llmbox.capabilities.agents.profiles import Profile
from llmbox.capabilities.agents.receipt import AGENTS, Delegated
from llmbox.capabilities.protocol import Delegate, Needs
from llmbox.effects.gate import Gate
from llmbox.errors import CallError, Error
from llmbox.outcomes import Round
from llmbox.sandbox.capability import Call, Method, Refusal, Result

MAX_AT_ONCE = 4
MAX_PER_RUN = 20
_MAX_TASK = 200_000


class Agents:
    folder = Path(__file__).parent

    def __init__(self, profiles: Mapping[str, Profile], delegate: Delegate, gate: Gate) -> None:
        self._gate = gate
        self._profiles = profiles
        self._delegate = delegate
        self._places = asyncio.Semaphore(MAX_AT_ONCE)
        self._started = 0
        self._used = False
        self.methods: dict[str, Method] = {"agents.run": self._run}

    @property
    def description(self) -> str:
        lines = "\n".join(f"// - {e.name}: {e.description}" for e in self._profiles.values())
        text = (self.folder / "api.d.ts").read_text("utf-8").replace("$most", str(MAX_PER_RUN))
        return text.replace("// $agents", lines)

    def forget_use(self) -> None:
        self._used = False

    def needs(self) -> Needs:
        return Needs(everything=self._used)  # next time, a subagent may need any of it

    async def _run(self, call: Call) -> Result:
        name, task = call.argument("name", str), call.argument("task", str)
        if name not in self._profiles:
            known = ", ".join(self._profiles)
            raise CallError("ENOENT", f"No agent is named {name!r}. There are: {known}")
        if not task.strip() or len(task) > _MAX_TASK:
            raise CallError("EINVAL", f"agents.run: a task is 1 to {_MAX_TASK:,} characters")
        if self._started == MAX_PER_RUN:
            raise Refusal(name, f"a run can start {MAX_PER_RUN} subagents at most", f"agent {name}")
        self._started, self._used = self._started + 1, True
        with call.clock.stopped():
            async with self._places:
                try:
                    answer = await self._answer(name, task)
                    return Result(body=self._gate.ledger.redactor.vault.restore(answer))
                except Error as error:
                    raise CallError("ERR_AGENT", f"The agent {name} failed: {error}") from error

    async def _answer(self, name: str, task: str) -> str:
        self._gate.tell(f"Agent {name}: {' '.join(task.split())[:200]}")
        rounds: list[Round] = []
        answer = None
        try:
            answer = await self._delegate(self._profiles[name].subagent, task, rounds.append)
            return answer
        finally:
            work = Delegated(name, task, tuple(rounds), answer)
            self._gate.ledger.add(AGENTS, work, whole=("answer",))
