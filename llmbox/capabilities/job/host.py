import json
import os
from collections.abc import Sequence
from pathlib import Path

from llmbox.capabilities.protocol import Needs, Scope
from llmbox.errors import CallError
from llmbox.history.state import Cursors, StateFile, Store
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.system.wording import cut, some

_MAX_TOLD = 30


class Job:
    folder = Path(__file__).parent
    reaches_out = False  # of the sandbox

    def __init__(self, args: Sequence[tuple[str, str]], takes_status: bool, scope: Scope) -> None:
        self._args, self._takes_status, self._scope = args, takes_status, scope
        self._store = (scope.session if scope.delegate else scope.own).one(Store)
        self._state: str | None = None
        self._used_store = False
        self._set: set[str] = set()  # by the script at hand
        self._borrowed: set[str] = (
            set()
        )  # keys that it read, whose values an earlier script had set
        scope.outcome.parameters.update(args)
        for name, value in args:
            scope.gate.ledger.redactor.consider(name, value)
        scope.reminders.append(self._remind)
        self.methods: dict[str, Method] = {
            "job.args": self._give_args,
            "job.exit": self._exit,
            "store.get": self._get,
            "store.set": self._put,
            "store.delete": self._delete,
            "store.keys": self._keys,
        }

    async def keep_in(self, file: str) -> None:
        scope, self._state = self._scope, os.path.abspath(os.path.expanduser(file))
        state = scope.own.hold(StateFile(file))
        may_write = scope.gate.mode in ("go", "confirm")
        if may_write:
            await state.lock()
        cursors = scope.own.hold(state.load(self._store))
        if may_write:
            mask = scope.gate.ledger.mask
            scope.outcome.commits.append(lambda: state.save(self._store, cursors, mask))

    @property
    def description(self) -> str:
        wanted = {
            "api": True,
            "args": self._args,
            "state": self._state,
            "status": self._takes_status,
        }
        texts = (
            (self.folder / f"{name}.d.ts").read_text("utf-8") for name in wanted if wanted[name]
        )
        return "".join(texts).replace("$names", "; ".join(map(json.dumps, dict(self._args))))

    @property
    def brief(self) -> str:
        return self.description if self._args or self._state or self._takes_status else ""

    def forget_use(self) -> None:
        self._used_store = False
        self._set.clear()
        self._borrowed.clear()
        self._scope.outcome.status = 0
        if cursors := self._scope.own.get(Cursors):
            cursors.was_used = False

    def needs(self) -> Needs:
        cursors = self._scope.own.get(Cursors)
        follows = bool(cursors and cursors.was_used)
        state = self._state if follows or self._used_store else None
        notes = ["It has a cursor, so give it --state FILE."] * (follows and not state)
        # With --state, a key that the script also sets is its own memory from run to run.
        borrowed = sorted(self._borrowed - self._set if self._state else self._borrowed)
        keys = some([*map(json.dumps, borrowed)], 3)
        obstacle = f"the last script reads {keys} from the store, where an earlier script put it"
        grant = {"args": tuple(self._args), "exit_status": self._takes_status, "state": state}
        return Needs(grant, notes=notes, obstacle=obstacle if borrowed else None)

    def _remind(self) -> str:
        status, keys = self._scope.outcome.status, [*self._store.values]
        shown = ", ".join(json.dumps(cut(each, 80)) for each in keys[:_MAX_TOLD])
        more = f" and {len(keys) - _MAX_TOLD:,} more" * (len(keys) > _MAX_TOLD)
        said = [f"Exit status: {status}"] * bool(status) + [f"In store: {shown}{more}"] * bool(keys)
        return "\n".join(said)

    async def _give_args(self, _: Call) -> Result:
        return Result(body=json.dumps(dict(self._args)))

    async def _exit(self, call: Call) -> Result:
        if self._takes_status:
            if (status := call.optional("status", int)) is None or not 0 <= status <= 255:
                raise CallError(
                    "ERR_OUT_OF_RANGE", "An exit status is a whole number from 0 to 255"
                )
            self._scope.outcome.status = status
        return Result(self._takes_status)

    def _key(self, call: Call) -> str:
        self._used_store = True
        return call.argument("key", str)

    async def _get(self, call: Call) -> Result:
        value = self._store.values.get(key := self._key(call))
        self._borrowed |= ({key} & self._store.unsaved) - self._set
        return Result(body=value or b"", is_utf8=True)

    async def _put(self, call: Call) -> Result:
        self._store.set(key := self._key(call), call.body)
        self._set.add(key)
        return Result()

    async def _delete(self, call: Call) -> Result:
        return Result(self._store.delete(self._key(call)))

    async def _keys(self, _: Call) -> Result:
        self._used_store = True
        self._borrowed |= self._store.unsaved - self._set
        return Result(body=json.dumps([*self._store.values]))
