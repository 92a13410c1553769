"""DuckDB's whole view of the world: checked files, read through their descriptors.

It needs no right to open a path, so one locked process can serve every query of a session.
"""

import io
import os
from datetime import UTC, datetime
from typing import Any

from fsspec import AbstractFileSystem

from llmbox.reader.ranges import pread
from llmbox.sources.content import Content

PREFIX = "llmbox://"


class File:
    """As it was when it was opened, however it grows."""

    def __init__(self, content: Content) -> None:
        self.name, self.descriptor = content.name, content.settle()
        self.size, self._spool = content.size or 0, content.spool
        self.is_in_place, self.reached = content.spool is None, 0

    def read_at(self, at: int, size: int) -> bytes:
        self.reached = max(self.reached, min(at + size, self.size))
        return self.peek_at(at, size)

    def peek_at(self, at: int, size: int) -> bytes:
        size = max(0, min(size, self.size - at))
        if len(data := pread(self.descriptor, size, at)) < size:
            raise OSError(f"{self.name} was truncated while it was being read")
        return data


class Bytes:
    """A file that exists only in memory."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.size, self._data = name, len(data), data

    def read_at(self, at: int, size: int) -> bytes:
        return self._data[at : at + size]


class _Handle(io.RawIOBase):
    def __init__(self, file: File | Bytes) -> None:
        self._file, self._at = file, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._file.size)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        data = self._file.read_at(self._at, self._file.size if size < 0 else size)
        self._at += len(data)
        return data


class Served(AbstractFileSystem):  # type: ignore[misc]
    protocol = PREFIX.removesuffix("://")
    cachable = False

    def __init__(self) -> None:
        super().__init__()
        self.files: dict[str, File | Bytes] = {}

    def add(self, file: File | Bytes) -> str:
        self.files[PREFIX + file.name] = file
        return PREFIX + file.name

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path

    def unstrip_protocol(self, name: str) -> str:
        return name

    def glob(self, path: str, **_: Any) -> list[str]:
        return [path] if path in self.files else []

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "size": self._file(path).size, "type": "file"}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)

    def _open(self, path: str, mode: str = "rb", **_: Any) -> _Handle:
        return _Handle(self._file(path if mode == "rb" else ""))

    def _file(self, path: str) -> File | Bytes:
        if path not in self.files:
            raise FileNotFoundError(path)
        return self.files[path]
