import stat
from collections.abc import AsyncGenerator
from pathlib import Path

from llmbox.capabilities.fs import disk, listing, reading
from llmbox.capabilities.fs.mounts import Mounts, Refusal
from llmbox.capabilities.gate import Effect, Gate
from llmbox.sandbox.capability import Call, Method, Result


class Files:
    folder = Path(__file__).parent

    def __init__(self, mounts: Mounts, gate: Gate) -> None:
        self._mounts = mounts
        self._gate = gate
        self.methods: dict[str, Method] = {
            "fs.read": self._read,
            "fs.list": self._list,
            "fs.glob": self._glob,
            "fs.stat": self._stat,
            "fs.exists": self._exists,
            "fs.write": self._write,
        }

    @property
    def description(self) -> str:
        mounts = self._mounts.all
        read_only = {each.real for each in mounts if not each.writable}
        writable = [each.path for each in mounts if each.real not in read_only]
        paths = ", ".join(dict.fromkeys(each.path for each in mounts))
        text = (self.folder / "api.d.ts").read_text("utf-8").replace("$paths", paths)
        if writable:
            writing = (self.folder / "writing.d.ts").read_text("utf-8")
            text += writing.replace("$paths", ", ".join(writable))
        return text

    async def aclose(self) -> None:
        self._mounts.close()

    async def _read(self, call: Call) -> AsyncGenerator[Result, None]:
        path = call.argument("path", str)
        with disk.node_errors(path):
            place = self._mounts.locate(path)
            for piece in reading.whole_text(place, call.optional("encoding", str)):
                yield piece

    async def _list(self, call: Call) -> Result:
        path = call.optional("path", str) or "."
        with disk.node_errors(path):
            return Result(sorted([each.name async for each in listing.entries(self._mounts, path)]))

    async def _glob(self, call: Call) -> Result:
        pattern = call.argument("pattern", str)
        with disk.node_errors(pattern):
            return Result(await listing.glob(self._mounts, pattern))

    async def _stat(self, call: Call) -> Result:
        path = call.argument("path", str)
        with disk.node_errors(path):
            found = disk.status(self._mounts.locate(path))
        kind = {"isFile": stat.S_ISREG(found.st_mode), "isDirectory": stat.S_ISDIR(found.st_mode)}
        return Result({"size": found.st_size, "mtime": found.st_mtime_ns // 10**6, **kind})

    async def _exists(self, call: Call) -> Result:
        try:
            disk.status(self._mounts.locate(call.argument("path", str)))
        except (Refusal, OSError):
            return Result(False)
        return Result(True)

    async def _write(self, call: Call) -> Result:
        path = call.argument("path", str)
        with disk.node_errors(path):
            place = self._mounts.locate_writable(path)
            disk.write(place, call.body)
        self._gate.record(Effect("write", place.path))
        return Result()
