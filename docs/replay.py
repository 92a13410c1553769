"""Makes the README's incident: python docs/replay.py REPORT.html

The two replies are fixed, and come from a loopback server. All else is llmbox's own work.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from fake_llm import FakeLLM, Reply  # noqa: E402

SCRIPT = (ROOT / "examples/incident/find.js").read_text()
ANSWER = """A settings reload at 14:03 cut pay-2's database pool from 50 connections to 2
(payments.log:55). From 14:04 its payments timed out waiting for one (payments.log:71), and 35
checkouts failed. The errors at 13:52 were for /sitemap.xml alone, and are unrelated."""

with FakeLLM([Reply(calls=(SCRIPT,)), ANSWER]) as server:
    question = ["Why are checkouts failing?", "--mount", "examples/incident/logs"]
    flags = ["--provider", "openai", "--model", "replayed", "--report", sys.argv[1]]
    command = [sys.executable, "-m", "llmbox", *question, *flags]
    sys.exit(subprocess.call(command, cwd=ROOT, env=os.environ | server.env))
