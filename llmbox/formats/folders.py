"""An archive as a folder: what a path or a glob inside it leads to."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from llmbox.formats import globs
from llmbox.formats.content import Content, Found
from llmbox.notes import Topic

if TYPE_CHECKING:
    from llmbox.formats.archives import Stored

MAX_DEPTH = 3
MAX_EXPANSION, FREE_GB = 1100, 1  # deflate itself stops at 1,032 to 1
_WITH_TABLES = (".db", ".sqlite", ".sqlite3", ".xlsx", ".xlsm")
_ARCHIVES = Topic("skipped archives", "Name one to search its members.")

Visible = Callable[[list[str]], list[bool]]  # by the mount's rules, for each path


class Member(NamedTuple):
    path: str
    names: list[str]
    stored: "Stored | None"  # None for a folder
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
        self._skipped = content.account.skipped
        self._room = max(FREE_GB << 30, MAX_EXPANSION * (content.size or 1 << 40))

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
        names, depth, is_folder = set(), len(content.name.split("/") + _names(inner)), not inner
        for member in inside:
            is_folder |= not member.stored
            names.update(member.path.split("/")[depth : depth + 1])
        if not (names or is_folder):
            raise content.error("ENOENT", f"it has no folder '{inner}'")
        return sorted(names)

    def open(self, member: Member) -> Content:
        def pieces() -> Iterator[bytes]:
            assert member.stored
            for piece in member.stored.pieces():
                self._spend(len(piece))
                yield piece

        if not member.stored:
            raise self._content.error("EISDIR", f"{'/'.join(member.names)} is a folder in it")
        content = Content(member.path, pieces(), member.stored.size, self._content.account)
        content.found, content.inner = member.found, member.inner
        content.mtime = member.stored.mtime
        return content

    def _opened_out(self, content: Content, depth: int) -> Iterator[Content]:
        inside = self._members(content, depth, is_whole=True)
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
        wanted = _names(inner)
        pattern = globs.Glob(wanted, skips_dots=True) if globs.split(inner)[1] else None
        inside = self._members(content, depth, is_whole=bool(pattern or with_contents))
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

    def _members(self, content: Content, depth: int, is_whole: bool) -> Iterator[Member] | None:
        if not may_be_archive(content):
            return None
        from llmbox.formats import archives

        if (stored := archives.members(content)) is None:
            return None
        if depth > MAX_DEPTH:
            raise content.error("E2BIG", f"archives can be nested {MAX_DEPTH} deep. Unpack one")
        groups: Iterable[list[Stored]] = ([each] for each in stored)
        if isinstance(stored, list):
            if is_whole and sum(each.size for each in stored) > self._room:
                self._spend(self._room + 1)
            last_first = stored[::-1]  # of two with one name, the later counts
            groups = [
                sorted(last_first, key=lambda each: globs.natural("/".join(_names(each.name))))
            ]
        return self._usable(content.name, groups, depth, is_whole)

    def _usable(
        self, archive: str, groups: Iterable[list["Stored"]], depth: int, tells: bool
    ) -> Iterator[Member]:
        """With the folders that their names imply, and without what is hidden or odd."""
        seen: set[str] = set()
        for group in groups:
            paths = ["/".join([archive, *_names(each.name)]) for each in group]
            odd = [_oddity(each, path) for each, path in zip(group, paths, strict=True)]
            verdicts = self._visible(
                [archive if why else path for path, why in zip(paths, odd, strict=True)]
            )
            for stored, path, why, is_visible in zip(group, paths, odd, verdicts, strict=True):
                names = _names(stored.name)
                if stored.kind == "file" and path in seen:
                    why = why or "other members of the same name"
                if why or not is_visible:
                    if tells and stored.kind != "folder":
                        self._skipped.add(
                            Topic(f"skipped {why or 'hidden members'}"), f"one in {archive}"
                        )
                    continue
                for count in range(1, len(names) + 1):
                    if (inner := "/".join([archive, *names[:count]])) not in seen:
                        seen.add(inner)
                        is_file = count == len(names) and stored.kind == "file"
                        yield Member(inner, names[:count], stored if is_file else None, depth)

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            limit = f"{FREE_GB} GB, and {MAX_EXPANSION:,} times its size"
            raise self._content.error("E2BIG", f"it unpacks to over {limit}, as a bomb would")


def _names(path: str) -> list[str]:
    return [name for name in path.split("/") if name not in ("", ".")]


def _oddity(stored: "Stored", path: str) -> str | None:
    names = _names(stored.name)
    if ".." in names or "\0" in path or len(path) > 4000 or len(names) > 100:
        return "members with odd names"
    return "members that are links or devices" if stored.kind == "link" else None
