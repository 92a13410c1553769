"""SQL and the log readers beside DuckDB: python benchmarks/queries.py [--only TEXT] [--folder DIR]

With --tenfold, it instead runs llmbox alone on ten times the entries, and reports its memory too.
"""

import argparse
import gzip
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import data
from timing import LLMBOX, compare, peak_memory, race, report

ENTRIES = 3_000_000
BY_MINUTE = (
    "select strftime(time::timestamp, '%H:%M') m, count(*), sum(ms::int)::int // count(*)"
    " from '{}' where upper(level) = 'ERROR' group by 1"
)
LINES = "read_csv('app.log', columns = {line: 'varchar'}, delim = '', quote = '', header = false)"
COUNTED = """const counts = new Map();
for (const {time} of fs.logs('%s', {level: 'error'})) {
  const minute = Math.floor(time / 60000);
  counts.set(minute, (counts.get(minute) ?? 0) + 1);
}
for (const [minute, count] of counts) console.log(minute, count)"""
MINUTE = "epoch(date_trunc('minute', {}::timestamp))::bigint // 60"
COUNT = "%s.reduce((sum) => sum + 1, 0)"
WINDOW = "{since: '2026-01-01T12:00Z', until: '2026-01-01T12:10Z'}"


class Row(NamedTuple):
    title: str
    script: str
    rival: str  # a query for DuckDB, or else another script


def in_sql(title: str, name: str, rival: str = "") -> Row:
    query = BY_MINUTE.format(name)
    script = f"for (const row of fs.sql({query!r})) console.log(...Object.values(row))"
    return Row(f"SQL, {title}", script, rival or query)


_SLICED = (
    f"(select line[:24] as time, line[26:30] as level, split_part(line, 'ms=', -1) ms from {LINES})"
)
ROWS = [
    in_sql("JSON lines", "app.ndjson"),
    in_sql("JSON lines, gzipped", "app.ndjson.gz"),
    in_sql("CSV with newlines", "broken.csv"),
    in_sql("plain CSV", "app.csv"),
    in_sql("a text log", "app.log", BY_MINUTE.replace("'{}'", _SLICED)),
    Row(
        "fs.logs, errors, text",
        COUNTED % "app.log",
        f"select {MINUTE.format('line[:24]')}, count(*) from {LINES}"
        " where line[26:30] = 'ERROR' group by 1",
    ),
    Row(
        "fs.logs, errors, JSON lines",
        COUNTED % "app.ndjson",
        f"select {MINUTE.format('time')}, count(*) from 'app.ndjson'"
        " where level = 'ERROR' group by 1",
    ),
    Row(
        "fs.logs, every time",
        "let sum = 0; for (const {time} of fs.logs('app.log')) sum += time.getTime() % 60000; sum",
        f"select sum(epoch_ms(line[:24]::timestamp) % 60000) from {LINES}",
    ),
    Row(
        "fs.logs, a rare match",
        COUNT % "fs.logs('app.log', {match: 'deadlock'})",
        COUNT % "fs.lines('app.log', {match: 'deadlock'})",
    ),
    Row(
        "fs.patterns",
        "fs.patterns('app.log').reduce((sum, each) => sum + each.count, 0)",
        "select sum(n) from (select regexp_replace(line[26:], '[0-9a-f]*[0-9][0-9a-f]*', '#', 'g'),"
        f" count(*) n from {LINES} group by 1)",
    ),
]
# Whose answers differ, as they do other work.
OTHERS = [
    Row("fs.logs, ten minutes", COUNT % f"fs.logs('app.log', {WINDOW})", ROWS[7].script),
    Row("fs.compare", "fs.compare('app.log', {since: '2026-01-01T12:00Z'})", ROWS[9].script),
    Row("fs.compare, with no time", "fs.compare('app.log')", ROWS[9].script),
]


def llmbox(script: str) -> list[str]:
    return [LLMBOX, "run", "-e", script, "--mount", ".", "--quiet"]


def duckdb(query: str) -> list[str]:
    quiet = "import duckdb; duckdb.sql('set enable_progress_bar = false')"
    return [
        sys.executable,
        "-c",
        f"{quiet}\nfor row in duckdb.sql({query!r}).fetchall(): print(*row)",
    ]


def write(times: int) -> None:
    """Each copy of the entries is a day later."""
    data.write_entries(ENTRIES)
    for name in ("app.log", "app.ndjson", "app.csv", "broken.csv") * (times > 1):
        first = Path(name).read_bytes().removeprefix(b"time,level,service,message,ms\n")
        with open(name, "ab") as file:
            for day in range(2, times + 1):
                file.write(first.replace(b"2026-01-01T", b"2026-01-%02dT" % day))
    with open("app.ndjson", "rb") as plain, gzip.open("app.ndjson.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)


def measure(row: Row, is_tenfold: bool) -> None:
    ours = llmbox(row.script)
    if is_tenfold:
        megabytes, seconds = peak_memory(ours)
        print(f"{row.title:<34}{seconds:8.1f} s  {megabytes:5.0f} MB")
    elif row in OTHERS:
        times = race({"ours": ours, "theirs": llmbox(row.rival)}, repeats=3)
        rival = next(each.title for each in ROWS if each.script == row.rival)
        report(row.title, times["ours"].seconds, rival, times["theirs"].seconds)
    elif row.rival.startswith("select"):
        compare(row.title, ours, "DuckDB", duckdb(row.rival), repeats=3)
    else:
        compare(row.title, ours, "fs.lines", llmbox(row.rival), repeats=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a part of a row's title")
    parser.add_argument("--folder", help="where to keep the data, for the next time")
    parser.add_argument("--tenfold", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(options.folder or folder):
        if not Path("app.ndjson.gz").exists():
            write(10 if options.tenfold else 1)
        for row in (each for each in ROWS + OTHERS if options.only in each.title):
            measure(row, options.tenfold)


if __name__ == "__main__":
    main()
