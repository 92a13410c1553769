"""Makes the logs beside this file.

At 14:03 a setting shrinks the pool of one of two payment hosts, and from 14:04 its checkouts time
out. Cards are declined all along. At 13:52 a crawler causes more errors than the incident does.
"""

import gzip
import json
import random
from datetime import datetime, timedelta
from pathlib import Path

LOGS = Path(__file__).with_name("logs")
START = datetime(2026, 3, 2, 13, 35)
BURST, ROTATION, CHANGE, TROUBLE = (START + timedelta(minutes=each) for each in (17, 25, 28, 29))
TRACE = """java.sql.SQLTransientConnectionException: pool is exhausted
\tat shop.db.Pool.acquire(Pool.java:88)
\tat shop.payments.Ledger.charge(Ledger.java:41)"""

chance = random.Random(7)
logs: dict[str, list[tuple[datetime, str]]] = {"gateway": [], "orders": [], "payments": []}


def gateway(at: datetime, request: str, status: int) -> None:
    client, stamp = f"203.0.113.{chance.randrange(1, 250)}", f"{at:%d/%b/%Y:%H:%M:%S} +0000"
    logs["gateway"].append((at, f'{client} - - [{stamp}] "{request} HTTP/1.1" {status} 512'))


def orders(at: datetime, level: str, message: str, **fields: object) -> None:
    stamp = f"{at.isoformat(timespec='milliseconds')}Z"
    logs["orders"].append(
        (at, json.dumps({"time": stamp, "level": level, "msg": message, **fields}))
    )


def payments(at: datetime, level: str, source: str, message: str) -> None:
    stamp = at.isoformat(timespec="milliseconds")
    logs["payments"].append((at, f"{stamp}Z {level:<5} [main] shop.{source} - {message}"))


def checkout(at: datetime) -> None:
    request, host = f"{chance.getrandbits(32):08x}", chance.choice(["pay-1", "pay-2"])
    tags = f"host={host} request_id={request}"
    times_out = at >= TROUBLE and host == "pay-2" and chance.random() < 0.7
    is_declined = not times_out and chance.random() < 0.06
    paid = at + timedelta(milliseconds=3000 if times_out else chance.randrange(20, 90))
    done = paid + timedelta(milliseconds=4)
    orders(at, "info", "checkout started", request_id=request)
    payments(at + timedelta(milliseconds=3), "INFO", "Ledger", f"charging {tags}")
    if times_out:
        payments(paid, "ERROR", "Ledger", f"no connection in 3000 ms {tags}\n{TRACE}")
        orders(done, "error", "payment failed", request_id=request)
    elif is_declined:
        payments(paid, "ERROR", "Ledger", f"card declined {tags}")
        orders(done, "warn", "order not placed", request_id=request)
    else:
        payments(paid, "INFO", "Ledger", f"charged {tags}")
        orders(done, "info", "order placed", request_id=request)
    gateway(done, "POST /checkout", 502 if times_out else 402 if is_declined else 200)


def main() -> None:
    def moments(count: int, start: datetime = START, seconds: int = 2400) -> list[datetime]:
        return [start + timedelta(seconds=chance.uniform(0, seconds)) for _ in range(count)]

    for at in moments(400):
        checkout(at)
    for at in moments(300):
        gateway(at, "GET /search", 200)
    for at in moments(25):
        orders(at, "warn", "stock is low", item=chance.randrange(900))
    for at in moments(150, BURST, 40):
        gateway(at, "GET /sitemap.xml", 500)
    orders(START + timedelta(minutes=6), "info", "reloaded settings: cache.ttl changed to 90")
    payments(CHANGE, "INFO", "Config", "reloaded settings on pay-2: db.pool.size is 2, was 50")

    LOGS.mkdir(exist_ok=True)
    for name, entries in logs.items():
        old, new = (
            "".join(f"{text}\n" for at, text in sorted(entries) if (at >= ROTATION) == is_new)
            for is_new in (False, True)
        )
        (LOGS / f"{name}.log.1.gz").write_bytes(gzip.compress(old.encode(), mtime=0))
        (LOGS / f"{name}.log").write_text(new)


if __name__ == "__main__":
    main()
