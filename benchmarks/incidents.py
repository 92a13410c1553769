"""fs.patterns beside drain3, and a window beside a whole scan: python benchmarks/incidents.py"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import data
from timing import LLMBOX, race, report

DRAIN = """from drain3 import TemplateMiner
from drain3.template_miner_config import TemplateMinerConfig
miner = TemplateMiner(config=TemplateMinerConfig())
for _, line in zip(range(100_000), open("app.log")): miner.add_log_message(line)
print(sum(each.size for each in miner.drain.clusters))"""
WINDOW = "{since: '2026-01-04T12:00Z', until: '2026-01-04T12:10Z'}"


def llmbox(script: str) -> list[str]:
    return [LLMBOX, "run", "-e", script, "--mount", ".", "--quiet"]


def patterns() -> None:
    data.write_entries(1_000_000)
    ours = llmbox("fs.patterns('app.log').reduce((sum, each) => sum + each.count, 0)")
    times = race({"ours": ours, "drain3": [sys.executable, "-c", DRAIN]}, repeats=3)
    rates = {name: int(each.output) / each.seconds for name, each in times.items()}
    assert times["ours"].output == "1000000\n"
    print(f"fs.patterns: {rates['ours']:,.0f} entries a second; drain3: {rates['drain3']:,.0f}")


def window() -> None:
    data.write_log(Path("app.log"), 1000)
    count = "fs.logs('app.log', %s).reduce((sum) => sum + 1, 0)"
    times = race({"window": llmbox(count % WINDOW), "all": llmbox(count % "{}")}, repeats=1)
    assert times["window"].output == "16670\n", times["window"].output
    report("Ten minutes of 1 GB", times["window"].seconds, "all of it", times["all"].seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        patterns()
        window()
