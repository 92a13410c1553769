"""Seeded test data."""

import csv
import json
import random
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path

_LEVELS = ["INFO"] * 16 + ["DEBUG", "DEBUG", "WARN", "ERROR"]
_PATHS = ["/api/orders", "/api/users", "/health", "/static/app.js", "/api/search?q=kettle"]
_SERVICES = ["gateway", "orders", "payments", "search", "accounts", "mailer"]
_WORDS = """request connection session order payment cache index worker queue token user account
    query batch upload retry client server backend shard lease record message handler socket opened
    closed accepted finished started loaded stored skipped renewed received flushed scheduled for
    from with after before into the slow stale empty pending remote local total, cart invoice"""


def write_log(path: Path, megabytes: int) -> None:
    """An hour of about 10 MB, repeated under later hours. One line in twenty is an ERROR."""
    chance = random.Random(1)
    hour = "".join(
        f"@:{n // 1667:02}:{n // 28 % 60:02}.{n % 1000:03} {chance.choice(_LEVELS)}"
        f" [worker-{chance.randrange(16)}] GET {chance.choice(_PATHS)} status=200"
        f" ms={chance.randrange(900)} request={chance.getrandbits(48):012x}\n"
        for n in range(100_000)
    ).encode()
    moment = datetime(2026, 1, 1)
    with path.open("wb") as file:
        while file.tell() < megabytes * 10**6:
            file.write(hour.replace(b"@", moment.strftime("%Y-%m-%dT%H").encode()))
            moment += timedelta(hours=1)


def write_entries(count: int) -> None:
    """The same entries as app.log, app.ndjson, app.csv and, with some newlines, broken.csv.

    Their messages come from 200 templates, a few of them very common. One in twenty is an error.
    """
    chance, start = random.Random(3), datetime(2026, 1, 1)
    words = _WORDS.split()
    values = ["{0}", "id={0:x}", "10.0.{1}.7:443", "/data/{1}/part", "{1} ms"]
    templates = [
        " ".join(
            [*chance.sample(words, 2), *chance.sample(words + values * 8, chance.randint(3, 9))]
        )
        for _ in range(200)
    ]
    names = ["time", "level", "service", "message", "ms"]
    with ExitStack() as stack:
        text, lines, plain, broken = (
            stack.enter_context(open(name, "w", newline=""))
            for name in ("app.log", "app.ndjson", "app.csv", "broken.csv")
        )
        tables = [csv.writer(each, lineterminator="\n") for each in (plain, broken)]
        for table in tables:
            table.writerow(names)
        chosen = chance.choices(templates, [1 / rank for rank in range(1, 201)], k=count)
        for number, template in enumerate(chosen):
            time = (
                f"{(start + timedelta(milliseconds=20 * number)).isoformat('T', 'milliseconds')}Z"
            )
            level, service, ms = (
                chance.choice(_LEVELS),
                chance.choice(_SERVICES),
                chance.randrange(900),
            )
            message = template.format(chance.getrandbits(40), chance.randrange(250))
            message += " deadlock" * (number % 15_000 == 7)
            text.write(f"{time} {level} [{service}] {message} ms={ms}\n")
            row = [time, level, service, message, ms]
            lines.write(
                json.dumps(dict(zip(names, row, strict=True)), separators=(",", ":")) + "\n"
            )
            tables[0].writerow(row)
            tables[1].writerow([*row[:3], message + "\nsee above" * (number % 1000 == 500), ms])


def write_table(path: Path, rows: int) -> None:
    chance = random.Random(2)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "date", "region", "product", "note", "amount"])
        for number in range(rows):
            region, note = chance.choice(["north", "south"]), chance.choice(["", "late, again"])
            writer.writerow([number, "2026-03-02", region, "kettle", note, chance.randrange(500)])


def write_small_files(folder: Path, count: int) -> None:
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.txt").write_text(f"line of file {number}\n" * 50)
