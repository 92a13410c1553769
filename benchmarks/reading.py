"""Reading beside ripgrep, Deno, Python and Node: python benchmarks/reading.py [--megabytes N]

It needs rg, mawk, gzip and node on the path, and the `bench` extra.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import data
from timing import DENO, LLMBOX, compare, peak_memory

SCRIPTS = Path(__file__).resolve().with_name("scripts")
AWK = "/ERROR/ { n[substr($0, 1, 13)]++ } END { for (hour in n) print hour, n[hour] }"
SUM_OF_LINE_NUMBERS = '{ sum += $1 } END { printf "%.0f\\n", sum }'
ROWS = 3_000_000
SUM_IN_JS = "let sum = 0; for (const row of fs.rows('table.csv')) sum += +row.amount; sum"
SUM_IN_PYTHON = """import csv
print(sum(int(row['amount']) for row in csv.DictReader(open('table.csv', newline=''))))"""


def llmbox(script: str, mount: str) -> list[str]:
    return [LLMBOX, "run", str(SCRIPTS / script), "--mount", mount, "--quiet"]


def logs(megabytes: int) -> None:
    data.write_log(Path("app.log"), megabytes)
    subprocess.run(["gzip", "--keep", "app.log"], check=True)
    deno = [DENO, "run", "--allow-read", str(SCRIPTS / "deno.js"), "app.log"]
    compare("fs.lines", llmbox("lines.js", "app.log"), "Deno", deno)
    zcat = ["sh", "-c", f"gzip -dc app.log.gz | mawk '{AWK}'"]
    compare("fs.lines, gzipped", llmbox("lines.js", "app.log.gz"), "zcat | mawk", zcat)


def searches(megabytes: int) -> None:
    data.write_log(Path("app.log"), 4 * megabytes)
    piped = ["sh", "-c", f"rg ERROR app.log | mawk '{AWK}'"]
    compare("fs.lines with match", llmbox("match.js", "app.log"), "rg | mawk", piped)
    numbered = ["sh", "-c", f"rg -n ERROR app.log | mawk -F: '{SUM_OF_LINE_NUMBERS}'"]
    compare("fs.grep", llmbox("grep.js", "app.log"), "rg -n", numbered)


def scaling(megabytes: int) -> None:
    for size in (megabytes, 10 * megabytes):
        data.write_log(Path("app.log"), size)
        peak, seconds = min(peak_memory(llmbox("lines.js", "app.log")) for _ in range(2))
        print(f"{size:>6,} MB: peak {peak:.0f} MB, {seconds / size * 1000:.2f} s a GB")


def table(_: int) -> None:
    data.write_table(Path("table.csv"), ROWS)
    ours = [LLMBOX, "run", "-e", SUM_IN_JS, "--mount", "."]
    seconds = compare("fs.rows", ours, "csv.DictReader", [sys.executable, "-c", SUM_IN_PYTHON])
    print(f"{ROWS / seconds:,.0f} rows a second")


def files(_: int) -> None:
    data.write_small_files(Path("small"), 10_000)
    node = ["node", str(SCRIPTS / "small_files.js")]
    streamed = "fs.lines('*.txt').reduce((size, line) => size + line.length + 1, 0)"
    with chdir("small"):
        compare("10,000 files, one by one", llmbox("small_files.js", "."), "Node", node)
        compare(
            "10,000 files, one glob", [LLMBOX, "run", "-e", streamed, "--mount", "."], "Node", node
        )


def main() -> None:
    parts = {part.__name__: part for part in (logs, searches, scaling, table, files)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--megabytes", type=int, default=1000, help="`scaling` needs ten times this"
    )
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in options.only or parts:
            parts[name](options.megabytes)


if __name__ == "__main__":
    main()
