"""A second set of questions, model-written, for measuring only: never tune a prompt on these.

`python benchmarks/held_out.py FOLDER` writes tasks.jsonl and data/ there.
"""

import csv
import gzip
import json
import sqlite3
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import date, datetime, timedelta
from pathlib import Path
from random import Random
from typing import TypeVar

from tasks import Task, write_set

Key = TypeVar("Key")


def write_tasks(folder: Path) -> Path:
    makers = (_mail, _builds, _outage, _stock, _claims, _posts, _billing, _fleet)
    return write_set(folder, "held", makers, seed=41)


def _mail(data: Path, chance: Random) -> Iterator[Task]:
    domains = ["alder.example", "birch.example", "cedar.example", "larch.example"]
    lines, deferred, bounced = [], 0, Counter[str]()
    for number, time in enumerate(_times(chance, datetime(2026, 5, 11), 86400, 1400)):
        status = chance.choices(["sent", "deferred", "bounced"], [14, 3, 2])[0]
        domain = chance.choices(domains, [2, 1, 4, 2] if status == "bounced" else [5, 3, 1, 2])[0]
        deferred += status == "deferred"
        bounced[domain] += status == "bounced"
        lines.append(
            f"{time:%b %d %H:%M:%S} mx1 postfix/smtp[2210]: {0x4A1C00 + number:X}: "
            f"to=<u{chance.randrange(300)}@{domain}>, delay={chance.random():.2f}, status={status}"
        )
    _write(data / "mail.log", lines)
    yield "plain", "How many delivery attempts got deferred in mail.log?", deferred, "number"
    yield "plain", "which recipient domain bounces the most in mail.log?", _top(bounced), "text"


def _builds(data: Path, chance: Random) -> Iterator[Task]:
    branches = chance.choices(["main", "release", "nightly"], k=420)
    results = chance.choices(["passed", "failed", "cancelled"], [7, 2, 1], k=420)
    seconds = chance.sample(range(60, 2400), 420)
    builds = list(zip(range(7001, 7421), branches, results, seconds, strict=True))
    _table(data / "builds.csv", [("build", "branch", "result", "duration_s"), *builds])
    slowest = max(s for _, branch, result, s in builds if (branch, result) == ("main", "passed"))
    prompt = "In builds.csv, how long did the slowest passing build on main take, in seconds?"
    yield "plain", prompt, slowest, "number"


def _outage(data: Path, chance: Random) -> Iterator[Task]:
    """A reload shrinks a pool in seating, so booking times out, so the gateway returns 504s."""
    start = datetime(2026, 6, 9, 13)
    broken, rotated, mended = (start + timedelta(minutes=each) for each in (47, 60, 78))
    cause, good, bad = "db.pool.max_size", 40, 2
    logs: dict[str, list[tuple[datetime, str]]] = {"gateway": [], "booking": [], "seating": []}
    logs["booking"].append((start + timedelta(minutes=21), "INFO config reload: retry.limit 2->3"))
    logs["seating"] += [
        (start + timedelta(minutes=8), "INFO config reload: cache.ttl_s 60->90"),
        (broken, f"INFO config reload: {cause} {good}->{bad}"),
        (start + timedelta(minutes=66), "INFO config reload: log.sample_rate 10->100"),
        (mended, f"INFO config reload: {cause} {bad}->{good}"),
    ]
    trace = (
        "Traceback (most recent call last):\n"
        '  File "/srv/seating/holds.py", line 88, in hold_seat\n'
        "    with pool.acquire(timeout=5) as db:\n"
        '  File "/srv/seating/pool.py", line 31, in acquire\n'
        "    raise PoolExhausted(self.size)\n"
        f"PoolExhausted: all {bad} connections are in use"
    )
    failed = []
    for time in _times(chance, start, 7200, 1500):
        request, customer = f"req={chance.getrandbits(40):010x}", f"c{chance.randrange(100, 400)}"
        logs["booking"].append((time, f"INFO reserving {request} customer={customer}"))
        end, status = time + timedelta(seconds=1), 200
        if broken < time < mended and chance.random() < 0.45:
            end, status = time + timedelta(seconds=5), 504
            failed.append(customer)
            logs["seating"].append((end, f"ERROR could not hold seat {request}\n{trace}"))
            logs["booking"].append((end, f"ERROR timed out waiting for seating {request}"))
        elif chance.random() < 0.04:
            status = 402
            logs["booking"].append((end, f"ERROR card expired {request}"))
        else:
            logs["seating"].append((end, f"INFO seat held {request}"))
        level = "ERROR" if status == 504 else "INFO"
        logs["gateway"].append((end, f"{level} POST /bookings status={status} {request}"))
    for service, events in logs.items():
        lines = [(time, f"{time.isoformat()}Z {said}") for time, said in sorted(events)]
        older = "log.1.gz" if service == "gateway" else "log.1"
        _write(data / f"tickets/{service}.{older}", (e for time, e in lines if time < rotated))
        _write(data / f"tickets/{service}.log", (e for time, e in lines if time >= rotated))
    prompt = "Bookings were timing out for a while, logs are in tickets/. Which setting caused it?"
    yield "incident", prompt, cause, "text"
    prompt = "For the postmortem: how many 504s did the gateway return in total? See tickets/."
    yield "incident", prompt, len(failed), "number"
    prompt = "Going by the logs in tickets/, how many different customers had a booking time out?"
    yield "incident", prompt, len(set(failed)), "number"


def _stock(data: Path, chance: Random) -> Iterator[Task]:
    counts = [None if chance.random() < 0.1 else chance.randrange(1, 900) for _ in range(160)]
    total = sum(filter(None, counts))
    rows = [
        (f"P-{number:04}", chance.choice(["Graz", "Linz", "Wels"]), count or "n/a")
        for number, count in enumerate(counts, 1)
    ]
    head = [("Stocktake, June 2026",), (), ("Part", "Depot", "Units on hand")]
    _table(data / "stocktake.csv", [*head, *rows, ("Total", "", total)], ";", "utf-8-sig")
    units = sum(count for _, depot, count in rows if depot == "Linz" and isinstance(count, int))
    yield "messy", "How many units do we have on hand in Linz? (stocktake.csv)", units, "number"


def _claims(data: Path, chance: Random) -> Iterator[Task]:
    cents = [None if chance.random() < 0.08 else chance.randrange(900, 240000) for _ in range(130)]
    known = list(filter(None, cents))
    rows = [
        (f"EX{number}", chance.choice(["Sales", "R&D"]), f"{each / 100:,.2f}" if each else "n/a")
        for number, each in enumerate(cents, 501)
    ]
    total = ("TOTAL", "", f"{sum(known) / 100:,.2f}")
    _table(data / "expenses.csv", [("Claim", "Team", "Amount (USD)"), *rows, total])
    prompt = "What's the largest single claim in expenses.csv, in dollars and cents?"
    yield "messy", prompt, f"{max(known) / 100:.2f}", "number"


def _posts(data: Path, chance: Random) -> Iterator[Task]:
    """Every id is odd and above 2**53, so none survives being read as a float."""
    shares = Counter(
        {2**60 + chance.getrandbits(50) | 1: n for n in chance.sample(range(999), 240)}
    )
    posts = [{"id": key, "metrics": {"shares": count}} for key, count in shares.items()]
    (data / "posts.json").write_text(json.dumps({"meta": {"count": len(posts)}, "results": posts}))
    yield "messy", "I need the id of the most shared post in posts.json", _top(shares), "text"


def _billing(data: Path, chance: Random) -> Iterator[Task]:
    plans = {f"acct-{n}": chance.choice(["free", "team", "enterprise"]) for n in range(100, 220)}
    active = chance.sample(list(plans), 83)
    usage = [(chance.choice(active), chance.randrange(1, 500)) for _ in range(900)]
    _table(data / "accounts.csv", [("id", "plan"), *plans.items()])
    _write(data / "usage.ndjson", (json.dumps({"account_id": a, "api_calls": n}) for a, n in usage))
    prompt = "Total API calls in usage.ndjson by enterprise accounts? Plans are in accounts.csv."
    yield "join", prompt, sum(n for report, n in usage if plans[report] == "enterprise"), "number"
    prompt = "How many of the accounts in accounts.csv never show up in usage.ndjson?"
    yield "join", prompt, len(plans.keys() - {report for report, _ in usage}), "number"


def _fleet(data: Path, chance: Random) -> Iterator[Task]:
    bases = {n: chance.choice(["Bergen", "Cork", "Ghent", "Malaga", "Turku"]) for n in range(1, 41)}
    repairs = [
        (chance.choice(list(bases)), date(2025, 1, 1) + timedelta(day), chance.randrange(40, 3000))
        for day in sorted(chance.choices(range(540), k=350))
    ]
    (data / "fleet.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(data / "fleet.db")) as db, db:
        db.execute("CREATE TABLE vans (id INTEGER PRIMARY KEY, depot TEXT)")
        db.execute("CREATE TABLE repairs (van_id INTEGER REFERENCES vans, day TEXT, cost INTEGER)")
        db.executemany("INSERT INTO vans VALUES (?, ?)", bases.items())
        db.executemany(
            "INSERT INTO repairs VALUES (?, ?, ?)", [(v, str(d), c) for v, d, c in repairs]
        )
    spent: Counter[str] = Counter()
    for van, day, cost in repairs:
        spent[bases[van]] += cost if day.year == 2026 else 0
    prompt = (
        "fleet.db: how much did the depot with the highest repair bill in 2026 spend that year?"
    )
    yield "join", prompt, spent[_top(spent)], "number"


def _times(chance: Random, start: datetime, seconds: int, count: int) -> list[datetime]:
    return sorted(start + timedelta(seconds=chance.randrange(seconds)) for _ in range(count))


def _write(file: Path, lines: Iterable[str]) -> None:
    file.parent.mkdir(exist_ok=True)
    text = "".join(f"{line}\n" for line in lines).encode()
    file.write_bytes(gzip.compress(text, mtime=0) if file.suffix == ".gz" else text)


def _table(
    file: Path, rows: Iterable[Iterable[object]], delimiter: str = ",", encoding: str = "utf-8"
) -> None:
    with file.open("w", newline="", encoding=encoding) as opened:
        csv.writer(opened, delimiter=delimiter).writerows(rows)


def _top(counts: Counter[Key]) -> Key:
    (first, most), (second, fewer) = counts.most_common(2)
    if most == fewer:
        raise ValueError(f"{first} and {second} tie: choose another seed.")
    return first


if __name__ == "__main__":
    print(write_tasks(Path(sys.argv[1])))
