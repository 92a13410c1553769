"""The parts of the docs that come from the program. `make docs` runs these through cog."""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import cog

PACKAGE = Path(__file__).parents[1] / "llmbox"


def _help(command: str) -> tuple[str, dict[str, str]]:
    """What stands above its options; and the text of each, by its long name."""
    arguments = [sys.executable, "-m", "llmbox", command, "--help"]
    text = subprocess.check_output(arguments, env=os.environ | {"COLUMNS": "100"}, text=True)
    head, _, rest = text.partition("\nOptions:\n")
    options, gap, below = rest.partition("\nCommands:\n")
    entries = re.findall(r"^  (?:-\w, )?--.*\n(?:   .*\n)*", options, re.MULTILINE)
    named = {re.findall(r"--[\w-]+", each)[0]: each for each in entries}
    del named["--help"]
    return head + gap + below, named


def commands(first: str, *others: str) -> None:
    """Each one's help. A command that has most of the first's flags shows only how it differs."""
    shared: dict[str, str] = {}
    for command in (first, *others):
        head, options = _help(command)
        note = ""
        if len(shared.keys() & options) > len(shared) / 3:
            lacking = ", ".join(f"`{name}`" for name in shared if name not in options)
            note = f"It takes the flags of `llmbox {first}`, except {lacking}."
            options = {name: text for name, text in options.items() if name not in shared}
        shared = shared or options
        listed = "\nOptions:\n" + "".join(options.values()) if options else ""
        cog.out(f"\n### llmbox {command}\n\n```text\n{head}{listed}```\n")
        if note:
            cog.outl("\n" + textwrap.fill(note, 110, break_on_hyphens=False))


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


def _printed(*flags: str) -> str:
    """Without the start of each path, which depends on where the clone is."""
    arguments = [sys.executable, "-m", "llmbox", "run", "--quiet", *flags]
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"LLMBOX_HOME": home}
        text = subprocess.check_output(
            arguments, cwd=PACKAGE.parent, env=environment, stdin=subprocess.DEVNULL, text=True
        )
    return text.replace(f"{PACKAGE.parent}/", "")
