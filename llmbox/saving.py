"""--save: a script that repeats a run's job, under a comment that says how to run it; or a plan."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from llmbox.errors import UsageError
from llmbox.granted import Use
from llmbox.options import Grants, Limits

_MARK = "// Saved by llmbox. This comment grants nothing; the flags that you run it with do."
_PLAN_MARK = "<!-- Saved by llmbox. -->"
_SINGULAR = {"mounts": "mount", "allow_hosts": "allow_host", "secrets": "secret"}


@dataclass(frozen=True)
class Job:
    question: str
    script: str
    use: Use
    limits: Limits


def check_destination(file: str | os.PathLike[str]) -> Path:
    path = Path(file).expanduser().resolve()
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise UsageError(f"Cannot save to {file}: its folder is missing or cannot be written to.")
    if path.exists() and not _is_ours(path):
        raise UsageError(f"{file} exists, and llmbox did not save it. Choose another name.")
    return path


def save_job(job: Job, file: str | os.PathLike[str]) -> Path:
    path = check_destination(file)
    command = shlex.join(["llmbox", "run", str(path), *_flags(job.use.grants, job.limits)])
    if job.use.needs_folder:
        command = f"cd {shlex.quote(os.getcwd())} && {command}"
    reads_stdin = ["It reads standard input."] * job.use.reads_stdin
    notes = [f"Question: {job.question}", *reads_stdin, command]
    lines = (line for note in notes for line in re.split("\r\n|[\r\n\u2028\u2029]", note))
    comment = "".join(f"// {line}\n" for line in lines)
    return _write(f"{_MARK}\n{comment}\n{re.sub(r'^#!.*', '', job.script)}\n", path)


def save_plan(plan: str, file: str | os.PathLike[str]) -> Path:
    return _write(f"{_PLAN_MARK}\n\n{plan}\n", check_destination(file))


def _flags(grants: Grants, limits: Limits) -> Iterator[str]:
    for name, value in (vars(grants) | vars(limits)).items():
        flag = "--" + _SINGULAR.get(name, name).replace("_", "-")
        if value == getattr(Limits if name in vars(limits) else Grants, name):
            continue
        if isinstance(value, bool):
            yield flag if value else f"--no-{name}"
        else:
            for each in value if isinstance(value, Sequence) else [f"{value:.10g}"]:
                yield from (flag, os.fspath(each))


def _write(text: str, path: Path) -> Path:
    draft = path.with_name(f".llmbox-{os.urandom(8).hex()}.tmp")
    try:
        draft.write_text(text, "utf-8", "replace")
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise UsageError(f"Cannot save to {path}: {error.strerror}.") from error
    return path


def _is_ours(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(len(_MARK)).startswith((_MARK.encode(), _PLAN_MARK.encode()))
