"""An archive as a folder: what a path or a glob inside it leads to."""

from collections.abc import Callable, Iterator
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

from llmbox.notes import Topic
from llmbox.reader.job import Found
from llmbox.reader.report import ReadReport
from llmbox.sources import globs
from llmbox.sources.content import Content, room_for
from llmbox.sources.globs import names_in

if TYPE_CHECKING:
    from llmbox.sources.archives import Index, Stored

MAX_DEPTH = 3
_WITH_TABLES = (".db", ".sqlite", ".sqlite3", ".xlsx", ".xlsm")
_ARCHIVES = Topic("skipped archives", "Name one to search its members.")

Visible = Callable[[list[str]], list[bool]]  # by the mount's rules, for each path


class Member(NamedTuple):
    path: str
    names: list[str]
    stored: "Stored | None"  # None for a folder
    archive: Content
    listing: "Index"
    depth: int
    found: Found = "member"
    inner: str = ""  # a table or a sheet in it


def may_be_archive(content: Content) -> bool:
    head = content.head(4)
    if content.is_packed or b"\0" in head[:512]:  # a pipe of text is not kept waiting
        head = content.head(512)
    return head.startswith((b"PK\3\4", b"PK\5\6")) or head[257:263] in (b"ustar\0", b"ustar ")


class Archive:
    """One file that may be an archive, with those inside it."""

    def __init__(self, content: Content, visible: Visible) -> None:
        self._content, self._visible = content, visible
        self._skipped = content.report.skipped
        self._room = room_for(content.size)

    def files(self, takes_folders: bool, takes_tables: bool = False) -> Iterator[Content]:
        """For a source. If it is no archive after all, that is the file itself."""
        content = self._content
        if not content.inner:
            yield from self._opened_out(content, 1)
            return
        hits = self._select(content, content.inner, 1, with_contents=takes_folders)
        is_empty = True
        for member in (each for each in hits if takes_tables or not each.inner):
            if member.stored:
                yield from self._opened_out(self.open(member), member.depth + 1)
            elif member.found == "named" and not takes_folders:
                raise content.error("EISDIR", f"{content.inner} is a folder in it")
            is_empty &= not (member.stored or member.found == "named")
        if is_empty and content.found == "named":
            raise content.error("ENOENT", f"nothing in it matches '{content.inner}'")

    def matches(self) -> Iterator[Member]:
        found = self._select(self._content, self._content.inner, 1)
        return (each for each in found if not each.inner)

    def named(self) -> Member:
        found = (each for each in self.matches() if each.found == "named")
        if member := next(found, None):
            return member
        raise self._content.error("ENOENT", f"it has no member '{self._content.inner}'")

    def listing(self) -> list[str]:
        content, inner = self._content, self._content.inner
        inside = self._select(content, f"{inner}/".lstrip("/"), 1, with_contents=True)
        names, depth, is_folder = set(), len(content.name.split("/") + names_in(inner)), not inner
        for member in inside:
            is_folder |= not member.stored
            names.update(member.path.split("/")[depth : depth + 1])
        if not (names or is_folder):
            raise content.error("ENOENT", f"it has no folder '{inner}'")
        return sorted(names)

    def open(self, member: Member) -> Content:
        if not (stored := member.stored):
            raise self._content.error("EISDIR", f"{'/'.join(member.names)} is a folder in it")
        archive, index = member.archive, member.listing

        def pieces(report: ReadReport) -> Iterator[bytes]:
            for piece in index.pieces(archive, stored):
                if report is archive.report:
                    self._spend(len(piece))
                if archive is self._content and archive.spool is None:  # or all was counted at once
                    report.read(archive.name, -(-len(piece) * index.stored_size // index.size))
                yield piece

        content = Content(member.path, pieces(archive.report), stored.size, archive.report)
        content.found, content.inner, content.table = member.found, member.inner, archive.table
        content.mtime, content.reopen, content.new_file = stored.mtime, pieces, archive.new_file
        content.identity = archive.identity and (*archive.identity, stored.place)
        return content

    def _opened_out(self, content: Content, depth: int) -> Iterator[Content]:
        inside = self._members(content, depth)
        if inside is None:
            yield content
        elif content.found == "walked":
            self._skipped.add(_ARCHIVES, content.name)
        else:
            for member in inside:
                if member.stored:
                    yield from self._opened_out(self.open(member), depth + 1)

    def _select(
        self, content: Content, inner: str, depth: int, with_contents: bool = False
    ) -> Iterator[Member]:
        """A path that ends with a slash also enters an archive that it names."""
        wanted = names_in(inner)
        pattern = globs.Glob(wanted, skips_dots=True) if globs.split(inner)[1] else None
        inside = self._members(content, depth, None if pattern else wanted, with_contents)
        if inside is None:
            raise content.error("ENOTDIR", "it is not a folder, or a zip or tar archive")
        for member in inside:
            names, rest = member.names, "/".join(wanted[len(member.names) :])
            if member.stored and names == wanted[: len(names)] and (rest or inner.endswith("/")):
                if rest and member.path.lower().endswith(_WITH_TABLES):
                    yield member._replace(found="matched", inner=rest)
                    return
                below = rest + "/" * inner.endswith("/")
                yield from self._select(self.open(member), below, depth + 1, with_contents)
                return
            if names == wanted:
                yield member._replace(found="named")
                if member.stored or not with_contents:
                    return
            elif (with_contents and names[: len(wanted)] == wanted) or (
                pattern and pattern.matches(names)
            ):
                yield member

    def _members(
        self,
        content: Content,
        depth: int,
        way: list[str] | None = None,
        with_contents: bool = False,
    ) -> Iterator[Member] | None:
        """All of them, unless `way` is the path to one file, or goes on through one."""
        if not (content.inner or may_be_archive(content)):
            return None
        from llmbox.sources import archives

        if not (archives.is_indexed(content) or may_be_archive(content)):
            return None
        if (index := archives.index_of(content)) is None:
            return None
        if depth > MAX_DEPTH:
            raise content.error("E2BIG", f"archives can be nested {MAX_DEPTH} deep. Unpack one")
        for count in range(1, len(way or ()) + 1):
            stored = index.members.get("/".join((way or [])[:count]))
            if stored and stored.kind == "file":
                return self._usable(content, index, [stored], depth, tells=False)
        is_whole = way is None or with_contents
        if is_whole and index.size > self._room:
            raise self._content.too_expansive()
        return self._usable(content, index, [*index.members.values()], depth, tells=is_whole)

    def _usable(
        self, archive: Content, index: "Index", members: list["Stored"], depth: int, tells: bool
    ) -> Iterator[Member]:
        """With the folders that their names imply, and without what is hidden or odd."""

        def path_of(name: str) -> str:
            return "/".join([archive.name, *names_in(name)])

        plain = [each for each in members if not _oddity(each, path_of(each.name))]
        paths = [*{path_of(name) for each in plain for name in (each.name, each.target)}]
        visible = {*compress(paths, self._visible(paths))}
        seen: set[str] = set()
        for stored in members:
            why = _oddity(stored, path_of(stored.name))
            if why or not {path_of(stored.name), path_of(stored.target)} <= visible:
                if tells and stored.kind != "folder":
                    topic = Topic(f"skipped {why or 'hidden members'}")
                    self._skipped.add(topic, f"one in {archive.name}")
                continue
            names = names_in(stored.name)
            for count in range(1, len(names) + 1):
                if (path := "/".join([archive.name, *names[:count]])) not in seen:
                    seen.add(path)
                    is_file = count == len(names) and stored.kind == "file"
                    yield Member(
                        path, names[:count], stored if is_file else None, archive, index, depth
                    )
        if index.damage:
            raise index.damage

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise self._content.too_expansive()


def _oddity(stored: "Stored", path: str) -> str | None:
    names = names_in(stored.name)
    if (
        ".." in [*names, *names_in(stored.target)]
        or "\0" in path
        or len(path) > 4000
        or len(names) > 100
    ):
        return "members with odd names"
    return "members that are links or devices" if stored.kind == "link" else None
