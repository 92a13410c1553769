"""A script's own rows, as lines of JSON. They wait in a spool, to be a table or to be written."""

import itertools

from llmbox.errors import CallError
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sources.spool import Spool

MAX_SPOOL_GB = 8
_MAX_OPEN = 32


class ScriptRows:
    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._open: dict[int, Spool] = {}
        self.methods: dict[str, Method] = {
            "rows.begin": self._begin,
            "rows.add": self._add,
            "rows.drop": self._drop,
        }

    def __getitem__(self, number: int) -> Spool:
        if number not in self._open:
            raise CallError("EBADF", "EBADF: those rows are no longer kept")
        return self._open[number]

    def take(self, number: int) -> Spool:
        """It is then the caller's to close."""
        spool = self[number]
        del self._open[number]
        return spool

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    async def _begin(self, _: Call) -> Result:
        if len(self._open) >= _MAX_OPEN:
            raise CallError("EMFILE", f"EMFILE: a script can hand over {_MAX_OPEN} tables at once")
        self._open[number := next(self._numbers)] = Spool("a script's rows")
        return Result(number)

    async def _add(self, call: Call) -> Result:
        spool = self[call.argument("spool", int)]
        if len(spool) + len(call.body) > MAX_SPOOL_GB << 30:
            raise CallError("EFBIG", f"EFBIG: a script's rows can be {MAX_SPOOL_GB} GB, as JSON")
        spool.add(call.body)
        return Result()

    async def _drop(self, call: Call) -> Result:
        if (number := call.argument("spool", int)) in self._open:
            self.take(number).close()
        return Result()
