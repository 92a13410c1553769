"""Takes back a run's changes, last first. A step is undone only if its file is as it left it."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from llmbox.capabilities.fs.disk import draft_name
from llmbox.capabilities.fs.journal import VERSION, State, journals, locked, state_of, sync_folder
from llmbox.errors import UsageError

Step = dict[str, Any]
_CHANGED = "it has changed since"


@dataclass(frozen=True)
class Outcome:
    run: str
    undone: dict[str, str]  # for each path, what was done to it
    left: dict[str, str]  # and why it was not


class _LeftAlone(Exception):
    pass


def undo(run: str | None) -> Outcome:
    """By default the last run that wrote. What cannot be undone stays in its journal."""
    found = [each for each in journals() if _run_of(each).startswith(run or "")]
    if not found or (run and len(found) > 1):
        which = f"No single run with changes to undo has the id {run}" if run else "Nothing to undo"
        raise UsageError(f"{which}. `llmbox history` lists the runs.")
    journal = found[-1]
    try:
        with locked(journal) as log:
            return _undo_steps(journal, _read_steps(journal, log.read()))
    except BlockingIOError:
        raise UsageError(f"Run {_run_of(journal)} is still going. Undo it once it ends.") from None
    except OSError as error:
        raise UsageError(f"Cannot use the journal in {journal}: {error.strerror}.") from error


def undoable() -> set[str]:
    return set(map(_run_of, journals()))


def _run_of(journal: Path) -> str:
    return journal.name.rpartition("-")[2]


def _read_steps(journal: Path, log: bytes) -> list[Step]:
    steps: list[Step] = []
    for line in log.splitlines():
        with suppress(ValueError):  # a line that was cut short: its step was never begun
            steps.append(json.loads(line))
            if steps[-1].get("step") == "appended":
                after = steps.pop()["after"]
                steps[-1]["after"] = after
    if steps and steps[0].get("version") != VERSION:
        raise UsageError(f"The journal in {journal} is damaged, or from a newer llmbox.")
    return steps[1:]


def _undo_steps(journal: Path, steps: list[Step]) -> Outcome:
    outcome, stuck = Outcome(_run_of(journal), {}, {}), []
    for step in reversed(steps):
        path = step["path"]
        try:
            if os.path.realpath(os.path.dirname(path)) != os.path.dirname(path):
                raise _LeftAlone("a folder above it has become a link")
            if done := _STEPS[step["step"]](step, journal):
                outcome.undone[path] = done
            if done or step["step"] == "replace":  # it is now as it was before all later steps
                outcome.left.pop(path, None)
        except (_LeftAlone, OSError) as error:
            outcome.left[path] = getattr(error, "strerror", None) or str(error)
            stuck.append(step)
    if remaining := [step for step in reversed(stuck) if step["path"] in outcome.left]:
        lines = "\n".join(map(json.dumps, [{"version": VERSION}, *remaining]))
        with open(journal / "log.new", "w") as log:
            os.fchmod(log.fileno(), 0o600)
            log.write(lines)
            log.flush()
            os.fsync(log.fileno())
        os.replace(log.name, journal / "log")
    else:
        shutil.rmtree(journal)
    return outcome


def _is(path: str, state: State) -> bool:
    """Contents are compared where their hash is known, and otherwise size and time."""
    now = state_of(path)
    keys = ("kind", "mode", "target") + (() if "sha256" in state else ("size", "mtime"))
    if not state or any(now.get(key) != state[key] for key in keys if key in state):
        return not state and not now
    return "sha256" not in state or _digest(path) == state["sha256"]


def _digest(path: str, start: int = 0) -> str:
    with open(path, "rb") as file:
        file.seek(start)
        return hashlib.file_digest(file, "sha256").hexdigest()


def _replace(step: Step, journal: Path) -> str | None:
    path, before = step["path"], step["before"]
    if draft := step.get("draft"):  # left behind, if the run was killed
        Path(path).with_name(draft).unlink(missing_ok=True)
    if _is(path, before):
        return None
    if not _is(path, step["after"]):
        raise _LeftAlone(_CHANGED)
    match before.get("kind"):
        case None:
            (os.rmdir if os.path.isdir(path) else os.unlink)(path)
            return "removed"
        case "link":
            os.symlink(before["target"], path)
        case "folder":
            os.mkdir(path)
            _set_attributes(path, before)
        case _:
            _restore_file(path, before, journal / before["copy"])
    return "restored"


def _restore_file(path: str, before: State, copy: Path) -> None:
    if _digest(str(copy)) != before["sha256"]:
        raise _LeftAlone("the journal's copy of it is damaged")
    draft = Path(path).with_name(draft_name())
    try:
        with copy.open("rb") as old, draft.open("xb") as new:
            os.fchmod(new.fileno(), 0o600)
            shutil.copyfileobj(old, new)
            new.flush()
            os.fsync(new.fileno())
        _set_attributes(str(draft), before)
        os.replace(draft, path)
        sync_folder(draft.parent)  # before the journal, which has the only other copy, goes
    finally:
        draft.unlink(missing_ok=True)


def _set_attributes(path: str, state: State) -> None:
    with suppress(PermissionError):
        os.chown(path, *state["owner"])
    os.chmod(path, state["mode"])
    if "mtime" in state:
        os.utime(path, ns=(state["mtime"], state["mtime"]))


def _append(step: Step, _: Path) -> str | None:
    path, before, added = step["path"], step["before"], step["added"]
    if _is(path, before) or ("after" not in step and state_of(path).get("size") == before["size"]):
        return None
    after = step.get("after", {"kind": "file", "size": before["size"] + added["size"]})
    if not _is(path, after) or _digest(path, before["size"]) != added["sha256"]:
        raise _LeftAlone(_CHANGED)
    os.truncate(path, before["size"])
    with suppress(PermissionError):
        os.utime(path, ns=(before["mtime"], before["mtime"]))
    return "restored"


def _rename(step: Step, _: Path) -> str | None:
    path, source = step["path"], step["source"]
    if os.path.lexists(source):
        if _is(source, step["after"]) and not _is(path, step["after"]):
            return None
        raise _LeftAlone(f"{source}, where it came from, exists again")
    if not _is(path, step["after"]) or os.path.realpath(source) != source:
        raise _LeftAlone(_CHANGED)
    os.rename(path, source)
    return f"moved back to {source}"


_STEPS = {"replace": _replace, "append": _append, "rename": _rename}
