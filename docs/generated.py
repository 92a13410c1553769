"""The parts of the docs that come from the program. `make docs` runs these through cog."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import cog

PACKAGE = Path(__file__).parents[1] / "llmbox"


def _help(command: str) -> tuple[str, dict[str, str]]:
    """All of it but the line about --help; and the text of each flag, by its long name."""
    arguments = [sys.executable, "-m", "llmbox", command, "--help"]
    text = subprocess.check_output(arguments, env=os.environ | {"COLUMNS": "100"}, text=True)
    text = re.sub(r"\nOptions:\n(?=\n|\Z)", "", re.sub(r"  -h, --help .*\n", "", text))
    entries = re.findall(r"^  (?:-\w, )?--.*\n(?:   .*\n)*", text, re.MULTILINE)
    return text, {re.findall(r"--[\w-]+", each)[0]: each for each in entries}


def commands(first: str, *others: str) -> None:
    """Each one's help. A command that has most of the first's flags shows only its own."""
    shared: dict[str, str] = {}
    for command in (first, *others):
        text, flags = _help(command)
        if len(shared.keys() & flags) > len(shared) / 3:
            own = "".join(each for name, each in flags.items() if name not in shared)
            text = text.partition("\nGrants:\n")[0] + (f"\nOptions:\n{own}" if own else "")
            text += f"\nIt also takes most flags of `llmbox {first}`.\n"
        shared = shared or flags
        cog.out(f"\n### llmbox {command}\n\n```text\n{text}```\n")


def declarations(*names: str) -> None:
    text = "".join((PACKAGE / name).read_text() for name in names)
    cog.out(f"```ts\n{text}```\n")


def source(script: str) -> None:
    language = "js" if script.endswith(".js") else "text"
    cog.out(f"```{language}\n{(PACKAGE.parent / script).read_text()}```\n")


def example(script: str, *flags: str) -> None:
    """The script, and what it prints."""
    source(script)
    cog.out(f"\n```text\n{_printed(script, *flags)}```\n")


def command(code: str, mount: str) -> None:
    """A one-line script as it is typed, and what it prints."""
    typed = '"{}"'.format(code.replace('"', '\\"')) if "'" in code else f"'{code}'"
    output = _printed("--mount", mount, "-e", code)
    cog.out(f"```console\n$ llmbox run --mount {mount} -e {typed}\n{output}```\n")


def shell(line: str) -> None:
    """A command line that needs no model, and all that it prints."""
    with tempfile.TemporaryDirectory() as home:
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        environment = os.environ | {"LLMBOX_HOME": home, "PATH": path}
        output = subprocess.run(
            line,
            shell=True,
            cwd=PACKAGE.parent,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ).stdout
    output = re.sub(r"Run \w{8}:", "Run 3fa85f64:", output.replace(f"{PACKAGE.parent}/", ""))
    cog.out(f"```console\n$ {line}\n{output}```\n")


def _printed(*flags: str) -> str:
    """Without the start of each path, which depends on where the clone is."""
    arguments = [sys.executable, "-m", "llmbox", "run", "--quiet", *flags]
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"LLMBOX_HOME": home}
        text = subprocess.check_output(
            arguments, cwd=PACKAGE.parent, env=environment, stdin=subprocess.DEVNULL, text=True
        )
    return text.replace(f"{PACKAGE.parent}/", "")
