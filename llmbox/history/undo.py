"""Takes back a run's changes, last first. A step is undone only if its file is as it left it."""

import hashlib
import os
import shutil
from base64 import b64decode
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from llmbox.errors import UsageError
from llmbox.history import program_changes
from llmbox.history.journal import APPENDING, State, journals, locked, run_of, state_of
from llmbox.history.steps import Log, Step
from llmbox.system import attributes, writers
from llmbox.system.drafts import Draft, rename_if_free, sync_folder
from llmbox.system.wording import some

_CHANGED = "it has changed since"
_BY_A_PROGRAM = "a program changed it, which cannot be undone"


@dataclass(frozen=True)
class Undoable:
    run: str
    folder: str | None  # where it was run, if its journal says
    paths: list[str]


@dataclass(frozen=True)
class Outcome:
    run: str
    undone: dict[str, str] = field(default_factory=dict)  # for each path, what was done to it
    left: dict[str, str] = field(default_factory=dict)  # and why it was not
    kept: list[str] = field(default_factory=list)  # old contents that no readable step refers to


class _LeftAlone(Exception):
    pass


def look(run: str) -> Undoable:
    """What `undo` would take back."""
    with _opened(run) as log:
        paths = dict.fromkeys(step["path"] for step in log.steps)
        return Undoable(run_of(log.journal), log.folder, list(paths))


def last_that_wrote(
    among: Collection[str] | None = None, command: str = "llmbox undo"
) -> str | None:
    """The run that is meant when none is named. It never passes over one that changed files."""
    names = [each.name for each in journals() if among is None or run_of(each) in among]
    last, run = (names[-1], run_of(Path(names[-1]))) if names else ("", None)
    later = [x for x in program_changes.recorded() if among is None or x.run in among]
    if not later or later[-1].name <= last:
        return run
    changed = some(later[-1].paths, 3)
    what = f"changed {changed}" if changed else "may have changed files"
    earlier = f" To take back the run before it, type: {command} {run}" if run else ""
    raise UsageError(
        f"Nothing was undone. In run {later[-1].run} a program {what}, and a program's changes"
        f" cannot be undone.{earlier}"
    )


def undo(run: str) -> Outcome:
    """What cannot be undone stays in its journal."""
    with closing(undo_in_steps(run)) as steps:
        *_, outcome = steps
    return outcome


def undo_in_steps(run: str) -> Generator[Outcome, None, None]:
    """The outcome so far, after each step. If it is stopped, a later undo does the rest."""
    with _opened(run) as log:
        outcome = Outcome(run_of(log.journal), kept=log.unclaimed_copies())
        pending, stuck = [*log.steps], []
        unsynced: set[str] = set()  # folders with a restored file, whose only other copy is ours
        try:
            while pending:
                step = pending[-1]
                if step["step"] == "rename":  # it may move one of them
                    _sync(unsynced)
                if not _undo_step(step, log.journal, outcome):
                    stuck.append(step)
                elif "copy" in step.get("before", ()):
                    unsynced.add(os.path.dirname(step["path"]))
                pending.pop()
                yield outcome
        except BaseException:
            _sync(unsynced)
            log.rewrite([*pending, *stuck])
            raise
        _sync(unsynced)
        stuck = [step for step in stuck if step["path"] in outcome.left]
        for line in log.damaged:
            outcome.left[line.subject] = f"line {line.number} of {log.journal}/log is damaged"
        if stuck or log.damaged:
            log.keep_only(stuck)
        else:
            shutil.rmtree(log.journal)
        for changed in (each for each in program_changes.recorded() if each.run == outcome.run):
            outcome.left.update({x: _BY_A_PROGRAM for x in changed.paths if x not in outcome.left})
        yield outcome


def undoable() -> set[str]:
    return set(map(run_of, journals()))


@contextmanager
def _opened(run: str) -> Iterator[Log]:
    found = [each for each in journals() if run_of(each).startswith(run)]
    if len(found) != 1:
        which = f"No single run with changes to undo has the id {run}"
        raise UsageError(f"{which}. `llmbox history` lists the runs.")
    journal = found[-1]
    try:
        with locked(journal) as log:
            yield Log(journal, log.read())
    except BlockingIOError:
        raise UsageError(f"Run {run_of(journal)} is still going. Undo it once it ends.") from None
    except OSError as error:
        raise UsageError(f"Cannot use the journal in {journal}: {error.strerror}.") from error


def _undo_step(step: Step, journal: Path, outcome: Outcome) -> bool:
    """False if it is still to be undone."""
    path = step["path"]
    try:
        if _has_link(os.path.dirname(path)):
            raise _LeftAlone("a folder above it has become a link")
        if done := _STEPS[step["step"]](step, journal):
            outcome.undone[path] = done
        if done or step["step"] == "replace":  # it is now as it was before all later steps
            outcome.left.pop(path, None)
    except (_LeftAlone, OSError) as error:
        outcome.left[path] = getattr(error, "strerror", None) or str(error)
        return False
    return True


def _has_link(folder: str) -> bool:
    """`realpath` alone takes time with the square of the depth."""
    with suppress(OSError, AttributeError), ExitStack() as opened:  # only Linux can say at once
        opened.callback(os.close, descriptor := os.open(folder, os.O_PATH))
        return os.readlink(f"/proc/self/fd/{descriptor}") != folder
    return os.path.realpath(folder) != folder


def _sync(folders: set[str]) -> None:
    while folders:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            sync_folder(folders.pop())


def _is(path: str, state: State) -> bool:
    """Contents are compared where their hash is known, and otherwise size and time."""
    now = state_of(path)
    keys = ("kind", "mode", "target") + (() if "sha256" in state else ("size", "mtime"))
    if not state or any(now.get(key) != state[key] for key in keys if key in state):
        return not state and not now
    return "sha256" not in state or _digest(path) == state["sha256"]


def _digest(path: str | Path, start: int = 0) -> str:
    with open(path, "rb") as file:
        file.seek(start)
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _unchanged(path: str, state: State) -> Iterator[None]:
    with ExitStack() as held:
        if state.get("kind") == "file":
            held.enter_context(writers.kept_away(held.enter_context(open(path, "rb")).fileno()))
        if state_of(path) != state:
            raise _LeftAlone(_CHANGED)
        yield


def _replace(step: Step, journal: Path) -> str | None:
    path, before, now = step["path"], step["before"], state_of(step["path"])
    if draft := step.get("draft"):  # left behind, if the run was killed
        Path(path).with_name(draft).unlink(missing_ok=True)
    if _is(path, before):
        return None
    if not _is(path, step["after"]):
        raise _LeftAlone(_CHANGED)
    match before.get("kind"):
        case None:
            with _unchanged(path, now):
                (os.rmdir if now["kind"] == "folder" else os.unlink)(path)
            return "removed"
        case "link":
            os.symlink(before["target"], path)
        case "folder":
            os.mkdir(path, 0o700)
            with ExitStack() as opened:
                opened.callback(os.close, folder := os.open(path, os.O_RDONLY))
                _set_attributes(folder, before)
        case _:
            _restore_file(path, before, now, journal / before["copy"])
    return "restored"


def _restore_file(path: str, before: State, now: State, copy: Path) -> None:
    if not copy.exists() or _digest(copy) != before["sha256"]:
        raise _LeftAlone(f"the journal's copy of it, {copy}, is damaged")
    with copy.open("rb") as old, Draft(path, 0o600) as draft:
        shutil.copyfileobj(old, draft.file)
        draft.file.flush()
        _set_attributes(draft.file.fileno(), before)
        draft.finish()
        with _unchanged(path, now):
            draft.replace() if now else draft.create()


def _set_attributes(descriptor: int, state: State) -> None:
    extended = {name: b64decode(text) for name, text in state.get("attributes", {}).items()}
    attributes.apply(descriptor, state["owner"], state["mode"], extended)
    if "mtime" in state:
        os.utime(descriptor, ns=(state["mtime"], state["mtime"]))


def _append(step: Step, journal: Path) -> str | None:
    path, before, added = step["path"], step["before"], step["added"]
    now = state_of(path)
    if _is(path, before) or ("after" not in step and now.get("size") == before["size"]):
        return None
    after = step.get("after", {"kind": "file", "size": before["size"] + added["size"]})
    is_whole = _is(path, after) and _digest(path, before["size"]) == added["sha256"]
    if not (is_whole or _was_cut_short(step, now, journal / APPENDING)) or state_of(path) != now:
        raise _LeftAlone(_CHANGED)
    os.truncate(path, before["size"])
    with suppress(PermissionError):
        os.utime(path, ns=(before["mtime"], before["mtime"]))
    return "restored"


def _was_cut_short(step: Step, now: State, data: Path) -> bool:
    """Whether all that the file has gained is the start of what was being appended."""
    start = step["before"]["size"]
    if "after" in step or now.get("kind") != "file" or now["size"] < start or not data.exists():
        return False
    with open(step["path"], "rb") as file, data.open("rb") as meant:
        file.seek(start)
        return all(each == meant.read(len(each)) for each in iter(lambda: file.read(1 << 20), b""))


def _rename(step: Step, _: Path) -> str | None:
    path, source = step["path"], step["source"]
    if os.path.lexists(source):
        if _is(source, step["after"]) and not _is(path, step["after"]):
            return None
        raise _LeftAlone(f"{source}, where it came from, exists again")
    if not _is(path, step["after"]) or os.path.realpath(source) != source:
        raise _LeftAlone(_CHANGED)
    rename_if_free(path, source)
    return f"moved back to {source}"


_STEPS = {"replace": _replace, "append": _append, "rename": _rename}
