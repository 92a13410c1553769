"""Times whole processes side by side."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

LLMBOX = str(Path(sys.executable).with_name("llmbox"))
DENO = str(Path(sys.executable).with_name("deno"))

_home = tempfile.TemporaryDirectory()  # these runs do not belong in anyone's history
os.environ["LLMBOX_HOME"] = _home.name
# pip compiles what it installs, but not an editable checkout.
compileall.compile_dir(Path(__file__).parent.parent / "llmbox", quiet=1)


@dataclass(frozen=True)
class Timing:
    seconds: float
    output: str


def race(commands: Mapping[str, Sequence[str]], repeats: int) -> dict[str, Timing]:
    """Each command's median. They take turns, after a warm-up, so that noise hits all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    outputs = {}
    for _ in range(repeats + 1):
        for name, command in commands.items():
            start = time.perf_counter()
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            seconds[name].append(time.perf_counter() - start)
            if done.returncode:
                sys.exit(f"{name} failed: {done.stderr}")
            outputs[name] = done.stdout
    return {name: Timing(statistics.median(seconds[name][1:]), outputs[name]) for name in commands}


def report(title: str, ours: float, rival: str, theirs: float, unit: str = "s") -> None:
    print(f"{title:<34}{ours:8.3f} {unit}  {ours / theirs:5.2f} x {rival} ({theirs:.3f} {unit})")


def compare(
    title: str, ours: Sequence[str], rival: str, theirs: Sequence[str], repeats: int = 5
) -> float:
    times = race({"ours": ours, "theirs": theirs}, repeats)
    answers = [sorted(each.output.splitlines()) for each in times.values()]
    assert answers[0], f"{title}: no answer"
    assert answers[0] == answers[1], f"{title}: the answers differ"
    report(title, times["ours"].seconds, rival, times["theirs"].seconds)
    return times["ours"].seconds


def peak_memory(command: Sequence[str]) -> tuple[float, float]:
    """The most megabytes that its processes held together, and the seconds that it took."""
    peak, start = 0, time.perf_counter()
    with psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as parent:
        while parent.poll() is None:
            with suppress(psutil.Error):
                family = [parent, *parent.children()]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.02)
    assert parent.returncode == 0
    return peak / 1e6, time.perf_counter() - start
