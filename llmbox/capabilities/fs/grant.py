import os
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

from llmbox.capabilities.protocol import Capability, Flag, Scope, Traits
from llmbox.sources.mounts.spec import MountSpec


def _globs(flag: str, help: str) -> Flag:
    return Flag(flag, help, "GLOB", os.fspath, takes_paths=True)


_MOUNT = Flag(
    "--mount",
    "Grant a folder, a file, a quoted glob or s3://bucket/prefix, read-only unless :rw.",
    "PATH[:ro|:rw]",
    MountSpec.parse,
    takes_paths=True,
)


@dataclass(frozen=True)
class FilesGrant:
    TRAITS: ClassVar = Traits({"fs": "--mount PATH"}, parts=("read", "write"))

    mounts: Annotated[tuple[MountSpec, ...], _MOUNT] = ()
    hide: Annotated[tuple[str, ...], _globs("--hide", "Hide matching files in the mounts.")] = ()
    reveal: Annotated[
        tuple[str, ...], _globs("--reveal", "Show files hidden by default, such as .env.")
    ] = ()

    def describe(self) -> dict[str, str]:
        modes = {True: "read and write", False: "read"}
        paths = (
            x.path if x.is_bucket else os.path.abspath(os.path.expanduser(x.path))
            for x in self.mounts
        )
        files = "\n".join(
            f"{path} ({modes[x.writable]})" for path, x in zip(paths, self.mounts, strict=True)
        )
        return {
            "Files": files or "none; /mount adds some",
            "Hidden": ", ".join(self.hide),
            "Revealed": ", ".join(self.reveal),
        }

    def for_subagent(self, parts: frozenset[str], effects: bool) -> Self:
        writes = effects and "write" in parts
        mounts = [MountSpec(each.path, each.writable and writes) for each in self.mounts]
        return replace(self, mounts=tuple(mounts) if parts & {"read", "write"} else ())

    async def open(self, scope: Scope) -> Capability | None:
        if not self.mounts:
            return None
        from llmbox.capabilities.fs.host import Files

        local, prefixes = [each for each in self.mounts if not each.is_bucket], []
        for spec in (each for each in self.mounts if each.is_bucket):
            from llmbox.sources.buckets.names import Prefix
            from llmbox.sources.buckets.opening import OpenBuckets

            prefixes.append(await scope.session.one(OpenBuckets).get(Prefix.parse(spec)))
        return Files(local, [*dict.fromkeys(prefixes)], self.hide, self.reveal, scope)


GRANT = FilesGrant
