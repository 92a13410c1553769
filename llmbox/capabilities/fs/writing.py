"""The functions that change files. Each checks, passes the gate, and only then acts."""

import asyncio
import errno
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from llmbox.capabilities.fs import editing
from llmbox.effects.gate import Detail, Gate, not_done
from llmbox.errors import CallError
from llmbox.formats.tables import format_for
from llmbox.formats.text.editing import encoded_for, encoded_like, encoding_marked_in
from llmbox.history.changes import Changed, Changes, state_at
from llmbox.notes import Note
from llmbox.reader.client import Reader
from llmbox.reading.queries import Queries
from llmbox.reading.row_files import row_file
from llmbox.sandbox.capability import Call, Method, Result
from llmbox.sources import compression
from llmbox.sources.mounts import disk, lossy_text
from llmbox.sources.mounts.mounts import Mounts, PathRefusal, Place
from llmbox.system.drafts import system_error
from llmbox.system.writers import BeingWritten

MAX_EDITED_MB = 256
MAX_TREE = 100_000  # entries in a folder that is renamed or removed


class Writing:
    def __init__(
        self, mounts: Mounts, gate: Gate, changes: Changes, reader: Reader, queries: Queries
    ) -> None:
        self._queries = queries
        self._reader = reader
        self._diff = partial(editing.diff, reader)
        self._mounts = mounts
        self._gate = gate
        self._changes = changes
        self._lossy: set[str] = set()  # the files that were written with U+FFFD in them
        self.methods: dict[str, Method] = {
            "fs.write": partial(_on_path, self._write),
            "fs.checkRows": partial(_on_path, self._check_rows),
            "fs.writeRows": partial(_on_path, self._write_rows),
            "fs.append": partial(_on_path, self._append),
            "fs.edit": partial(_on_path, self._edit),
            "fs.mkdir": partial(_on_path, self._mkdir),
            "fs.rename": partial(_on_path, self._rename),
            "fs.remove": partial(_on_path, self._remove),
        }

    async def _write(self, call: Call, path: str) -> Result:
        place, only_new = self._writable_file(path), call.optional("exclusive", bool)
        if only_new and state_at(place):
            raise system_error(errno.EEXIST)
        data, is_text = call.body, call.optional("isText", bool)
        await self._guard_text(place, lossy_text.is_lossy(data))
        head = (_head(place, 3) or b"") if is_text and not only_new else b""
        if is_text and (encoding := call.optional("encoding", str) or encoding_marked_in(head)):
            data = encoded_for(head, data.decode(), encoding)

        def detail() -> Awaitable[str]:
            return self._diff(place.path, _head(place, editing.MAX_DIFFED + 1), data)

        act = partial(self._changes.create if only_new else self._changes.write, place, data)
        return await self._carry_out(call, place, detail, act, len(data))

    async def _guard_text(self, place: Place, is_lossy: bool) -> None:
        if is_lossy:
            await lossy_text.refuse_over(place)
            self._lossy.add(place.real)
        else:
            self._lossy.discard(place.real)

    async def _check_rows(self, call: Call, path: str) -> Result:
        """Before they are handed over, which may take long."""
        self._writable_file(path)
        format_for(path)
        return Result()

    async def _write_rows(self, call: Call, path: str) -> Result:
        place = self._writable_file(path)
        made = await row_file(self._queries, call, place.path, place)
        (self._lossy.add if made.is_lossy else self._lossy.discard)(place.real)

        def detail() -> Awaitable[str] | str:
            if format_for(path).starts or len(made.data) > editing.MAX_DIFFED:
                return made.summary
            return self._diff(place.path, _head(place, editing.MAX_DIFFED + 1), made.data[:])

        act = partial(made.write, self._changes, place)
        done = await self._carry_out(call, place, detail, act, len(made.data))
        return replace(done, notes=[*made.notes, *done.notes])

    async def _append(self, call: Call, path: str) -> Result:
        place, data = self._writable_file(path), call.body
        if call.argument("isText", bool):
            head = _head(place, compression.SIGNATURE_SIZE) or b""
            if compression.format_of(head):
                raise CallError(
                    "EINVAL", f"'{path}' is compressed, and adding text would damage it"
                )
            if not ((encoding := call.optional("encoding", str)) or data.isascii()):
                lossy_text.refuse_to_mix(place, _head(place, lossy_text.SAMPLE_SIZE) or b"")
            data = encoded_like(head, data.decode(), encoding)

        def detail() -> Awaitable[str]:
            old, shown = _head(place, editing.MAX_DIFFED + 1), call.body
            if old is None or len(old) + len(data) <= editing.MAX_DIFFED:
                return self._diff(place.path, old, (old or b"") + data)
            return self._diff(f"{place.path} (at its end)", b"", shown)

        act = partial(self._changes.append, place, data)
        return await self._carry_out(call, place, detail, act, len(data))

    async def _edit(self, call: Call, path: str) -> Result:
        place = self._writable_file(path)
        if disk.status(place).st_size > MAX_EDITED_MB << 20:
            raise CallError(
                "EFBIG", f"EFBIG: '{path}' is over the {MAX_EDITED_MB} MB that fs.edit takes"
            )
        state, before = state_at(place), _head(place, -1) or b""
        old, new = call.argument("oldText", str), call.argument("newText", str)
        after = await editing.edited(
            self._reader, path, before, old, new, call.optional("encoding", str)
        )

        def detail() -> Awaitable[str]:
            if max(len(before), len(after)) <= editing.MAX_DIFFED:
                return self._diff(place.path, before, after)
            return self._diff(f"{place.path} (the match)", old.encode(), new.encode())

        act = partial(self._changes.replace, place, after, state)
        return await self._carry_out(call, place, detail, act, len(after))

    async def _mkdir(self, call: Call, path: str) -> Result:
        place = self._mounts.locate_writable(path)
        if kind := state_at(place).get("kind"):
            if kind == "folder":
                return Result()
            raise system_error(errno.EEXIST)
        return await self._carry_out(call, place, str, lambda: self._changes.make_folder(place))

    async def _remove(self, call: Call, path: str) -> Result:
        tree = await self._tree(self._mounts.locate_entry(path))
        if len(tree) > 1 and not call.optional("recursive", bool):
            message = (
                f"ENOTEMPTY: '{path}' is not empty. To remove it all, pass {{recursive: true}}"
            )
            raise CallError("ENOTEMPTY", message, path=path)

        async def act() -> None:
            left = [*tree]
            try:
                await self._changes.remove(left)
            finally:
                if 0 < len(left) < len(tree):
                    self._mounts.changed[tree[0].real] = None
                    gone = f"{len(tree) - len(left):,} of the {len(tree) - 1:,} entries"
                    self._gate.happened("remove", f"{gone} in {tree[0].path}")
                    for place in tree[len(left) :]:
                        self._gate.ledger.wrote("remove", place.path, 0)

        return await self._carry_out(
            call, tree[0], lambda: "\n".join(e.path for e in tree[1:]), act
        )

    async def _rename(self, call: Call, path: str) -> Result:
        source = self._mounts.locate_entry(path)
        target = self._mounts.locate_entry(call.argument("to", str))
        for place in (await self._tree(source))[1:]:  # nor may anything land on a guarded name
            await asyncio.sleep(0)
            below = place.real[len(source.real) :]
            self._mounts.check_writable(
                target.path + below, target.real + below, target.path + below
            )
        kinds = [state_at(each).get("kind") for each in (source, target)]
        if source.real == target.real:
            return Result()
        if kinds[1] and "folder" in kinds:
            raise CallError("EEXIST", f"EEXIST: '{target.path}' exists. Give the full new path")
        if kinds[1] == "file" and source.real in self._lossy:
            await lossy_text.refuse_over(target)

        async def act() -> None:
            await self._changes.rename(source, target)
            self._gate.ledger.wrote("rename", target.path, 0)
            self._mounts.changed[target.real] = None

        detail = "It replaces the file that is there." if kinds[1] else ""
        shown = f"{source.path} to {target.path}"
        return await self._carry_out(call, source, lambda: detail, act, target=shown)

    async def _carry_out(
        self,
        call: Call,
        place: Place,
        detail: Detail,
        act: Callable[[], Awaitable[list[str] | None]],
        size: int = 0,
        target: str | None = None,
    ) -> Result:
        action = call.method.removeprefix("fs.").removesuffix("Rows")
        through_link = place.real != place.mount.real + place.path[len(place.mount.path) :]
        is_wide = target or call.optional("recursive", bool)
        target = target or (place.real if through_link else place.path)
        area = None if is_wide else os.path.dirname(place.real)
        if not await self._gate.admits(call, action, target, detail, area):
            return not_done(action, target)
        async with self._changes.turn:
            warnings = await act() or ()
        self._mounts.changed[place.real] = None
        self._gate.happened(action, target)
        self._gate.ledger.wrote(action, place.path, size)
        return Result(notes=[*map(Note, warnings)])

    def _writable_file(self, path: str) -> Place:
        place = self._mounts.locate_writable(path)
        disk.require_writable(place)
        return place

    async def _tree(self, top: Place) -> list[Place]:
        """The place and all that is in it, parents first. Each must be visible and writable."""
        disk.require_exists(top)
        tree = [top]
        for place in tree:
            await asyncio.sleep(0)
            kind = state_at(place).get("kind")
            for entry in disk.scan(place) if kind == "folder" else ():
                path, real = f"{place.path}/{entry.name}", f"{place.real}/{entry.name}"
                self._mounts.check_writable(path, real, f"{top.path} (for something in it)")
                tree.append(replace(place, path=path, real=real))
                if len(tree) > MAX_TREE:
                    break
                await asyncio.sleep(0)
            if kind == "special" or len(tree) > MAX_TREE:
                reason = f"it is or holds a pipe, socket or device, or over {MAX_TREE:,} entries"
                raise PathRefusal(top.path, reason)
        return tree


async def _on_path(change: Callable[[Call, str], Awaitable[Result]], call: Call) -> Result:
    path = call.argument("path", str)
    with disk.node_errors(path):
        try:
            return await change(call, path)
        except Changed:
            message = f"EBUSY: '{path}' changed in the meantime. Read it again"
        except BeingWritten:
            message = (
                f"EBUSY: another process has '{call.optional('to', str) or path}' open for writing,"
                " and its later lines would be lost if the file were replaced. Use fs.append, write"
                " to another file, or stop that process first"
            )
        raise CallError("EBUSY", message, path=path)


def _head(place: Place, size: int) -> bytes | None:
    try:
        with disk.open_file(place) as file:
            return file.read(size)
    except FileNotFoundError:
        return None
