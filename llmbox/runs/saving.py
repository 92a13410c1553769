"""--save: a script that repeats a run's job, under a comment that says how to run it; or a plan."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from llmbox.capabilities.protocol import Needs
from llmbox.config.options import Limits
from llmbox.errors import UsageError
from llmbox.history.record import Record
from llmbox.runs.grants import flags
from llmbox.runs.options import Options
from llmbox.runs.parameters import MARK, header
from llmbox.system.drafts import write_whole

_PLAN_MARK = "<!-- Saved by llmbox. -->"
_MARKS = (MARK, _PLAN_MARK)


@dataclass(frozen=True)
class Job:
    """A script, and the least that it needs to run again."""

    record: Record
    script: str
    needs: Sequence[Needs]
    options: Options
    parameters: Mapping[str, str]
    placeholders: Mapping[str, str]  # that the script has, with their values

    def command(self, path: Path) -> str:
        everything = any(each.everything for each in self.needs)
        least = [each.grant for each in self.needs]
        words = [*flags(map(vars, self.options.grants.each) if everything else least)]
        for name, value in vars(self.options.limits).items():
            if value != getattr(Limits, name):
                words += [f"--{name.replace('_', '-')}", f"{value:.10g}"]
        command = shlex.join(["llmbox", "run", str(path), *words])
        if everything or any(each.same_folder for each in self.needs):
            return f"cd {shlex.quote(self.record.folder)} && {command}"
        return command


def check_destination(file: str | os.PathLike[str], marks: Sequence[str] = _MARKS) -> Path:
    """Only a file that starts with one of the `marks` may be replaced."""
    path = Path(file).expanduser().resolve()
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise UsageError(f"Cannot save to {file}: its folder is missing or cannot be written to.")
    if path.exists() and not _is_ours(path, marks):
        raise UsageError(f"{file} exists, and llmbox did not save it. Choose another name.")
    return path


def save_job(job: Job, file: str | os.PathLike[str]) -> Path:
    path = check_destination(file)
    needs = (note for each in job.needs for note in each.notes)
    notes = [f"Question: {job.record.prompt}", *needs, job.command(path)]
    lines = (line for note in notes for line in re.split("\r\n|[\r\n\u2028\u2029]", note))
    comment = "".join(f"// {line}\n" for line in lines)
    text = (
        f"{header(job.parameters, job.placeholders)}{comment}\n{re.sub(r'^#!.*', '', job.script)}\n"
    )
    return write(text, path, is_private=bool(job.parameters or job.placeholders))


def save_plan(plan: str, file: str | os.PathLike[str]) -> Path:
    return write(f"{_PLAN_MARK}\n\n{plan}\n", check_destination(file))


def write(text: str, path: Path, marks: Sequence[str] = _MARKS, is_private: bool = True) -> Path:
    """A private file is the person's alone, even if the one that it replaces was not."""
    data, mode = text.encode(errors="replace"), 0o600 if is_private else 0o666
    try:
        write_whole(path, data, mode, is_new=not _is_ours(path, marks), inherits=not is_private)
    except OSError as error:
        raise UsageError(f"Cannot save to {path}: {error.strerror}.") from error
    return path


def _is_ours(path: Path, marks: Sequence[str]) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(max(map(len, marks))).startswith(tuple(map(str.encode, marks)))
