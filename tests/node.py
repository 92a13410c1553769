"""Runs the same snippet in Node, where Node is the specification."""

import os
import shutil
import subprocess

import pytest

# CI installs Node, so that there these tests fail rather than skip.
needs_node = pytest.mark.skipif(
    not shutil.which("node") and not os.environ.get("CI"), reason="Node is not installed"
)
_UTIL = {"module": "(await import('util'))", "commonjs": "require('util')"}


def in_node(script):
    kind = "module" if script.lstrip().startswith("import ") else "commonjs"
    program = script if kind == "module" else f"(async () => {{{script}\n}})()"
    # llmbox shows as many levels as there is room for.
    program = f"{_UTIL[kind]}.inspect.defaultOptions.depth = 64;{program}"
    command = ["node", f"--input-type={kind}", "-e", program]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"TZ": "UTC"})
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()
