"""Decides which object a script's name stands for, and whether it may have it."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from llmbox.errors import UsageError
from llmbox.sources.mounts.mounts import Hidden, PathRefusal
from llmbox.sources.mounts.rules import Rules
from llmbox.sources.mounts.spec import BUCKET, MountSpec


class Object(NamedTuple):
    bucket: str
    key: str
    size: int
    etag: str
    mtime: float

    @property
    def name(self) -> str:
        return f"{BUCKET}{self.bucket}/{self.key}"

    @property
    def version(self) -> str:
        return f"{self.etag}:{self.size}"


class Prefix(NamedTuple):
    """A mount. Its key is a folder's, with no slash at its end, or one object's."""

    bucket: str
    key: str
    is_object: bool = False

    @classmethod
    def parse(cls, spec: MountSpec) -> Self:
        bucket, _, key = spec.path.removeprefix(BUCKET).rstrip("/").partition("/")
        if spec.writable:
            fault = "a bucket is read-only, so leave out :rw"
        elif not re.fullmatch(r"[\w.-]+", bucket, re.ASCII) or (key and not is_plain(key)):
            fault = "give a bucket and a plain prefix, as in s3://bucket/logs"
        elif "*" in key:
            fault = "give a prefix with no wildcard. Scripts can use globs below it"
        else:
            return cls(bucket, key)
        raise UsageError(f"Cannot mount {spec}: {fault}.")

    @property
    def name(self) -> str:
        return f"{BUCKET}{self.bucket}/{self.key}".rstrip("/")

    @property
    def folder(self) -> str:
        """That relative names start from."""
        return self.name.rpartition("/")[0] if self.is_object else self.name


class Address(NamedTuple):
    """A name that has passed the checks. Its key may be a glob, or go on into an archive."""

    mount: Prefix
    key: str

    @property
    def name(self) -> str:
        return f"{BUCKET}{self.mount.bucket}/{self.key}".rstrip("/")

    def at(self, key: str) -> "Address":
        return Address(self.mount, key)


def is_plain(key: str) -> bool:
    """A server or a proxy may resolve any other key to one outside the prefix."""
    return not {"", ".", ".."}.intersection(re.split(r"[/\\]", key)) and key.isprintable()


def _is_any_in(folder: str, key: str) -> bool:
    return key in (folder, f"{folder}/*".lstrip("/"))


class Names:
    """With `takes_relative`, there is no local mount for a relative name to mean."""

    def __init__(self, mounts: Sequence[Prefix], rules: Rules, takes_relative: bool) -> None:
        self.mounts, self._rules, self._takes_relative = mounts, rules, takes_relative
        self.touched: set[Prefix] = set()  # by the script at hand

    def claims(self, name: str) -> bool:
        return name.startswith(BUCKET) or (self._takes_relative and "://" not in name)

    @property
    def only_folder(self) -> str | None:
        return self.mounts[0].folder if self._takes_relative and len(self.mounts) == 1 else None

    def locate(self, name: str) -> Address:
        address = self.within_mounts(name)
        self.touched.add(address.mount)
        if why := self.why_hidden(address):
            raise Hidden(name, why)
        return address

    def within_mounts(self, name: str) -> Address:
        whole = name
        if self.only_folder and not name.startswith((BUCKET, "/")):
            whole = f"{self.only_folder}/{re.sub(r'^([.](/|$))+', '', name)}"
        bucket, _, key = whole.removeprefix(BUCKET).removesuffix("/").partition("/")
        if (only := self.mounts[0] if self.only_folder else None) and only.is_object:
            top = only.key.rpartition("/")[0]
            if bucket == only.bucket and _is_any_in(top, key):
                return Address(only, only.key)
        if key and whole.startswith(BUCKET) and not is_plain(re.sub(r"\\(?=[*?[])", "", key)):
            raise PathRefusal(name, "a name in a bucket cannot have .. or // in it")
        for mount in sorted(self.mounts, key=lambda each: -len(each.key)):
            is_below = not mount.key or f"{key}/".startswith(f"{mount.key}/")
            if whole.startswith(BUCKET) and bucket == mount.bucket and is_below:
                return Address(mount, key)
        listed = f" ({', '.join(each.name for each in self.mounts)})" * bool(self.mounts)
        way_out = "--mount would allow it"
        if not whole.startswith((BUCKET, "/")):
            way_out = f"with several mounts, give a full name. Otherwise {way_out}"
        raise PathRefusal(name, f"it is outside the mounted buckets{listed}; {way_out}")

    def why_hidden(self, address: Address) -> str | None:
        path, top = (f"/{each.name}".replace("//", "/") for each in (address, address.mount))
        if self._rules.is_hidden_by_flag(path, top):
            return "it is hidden by --hide"
        if self._rules.is_hidden_by_default(path, top):
            return "it is hidden, since such files hold secrets; --reveal would show it"
        return None
