"""Logs as common programs and platforms write them. Every name and address is made up."""

import json
import re
import time
from typing import NamedTuple

import pytest
from driving import ROOT, tree, value

import llmbox

HERE = {"mounts": ["."]}


def ndjson(*records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


class Case(NamedTuple):
    name: str
    files: dict
    script: str
    want: str


def log(name, text, script, want):
    return Case(name, {"a.log": text}, script, want)


def request(second, status, client="192.0.2.1", url="/cart", more=""):
    return f'{client} - - [02/Mar/2026:10:00:{second:02} +0000] "GET {url} HTTP/1.1" {status} 157 "-" "curl/8.5"{more}\n'


def nginx(second, level, text):
    return f"2026/03/02 10:00:{second:02} [{level}] 29#29: {text}\n"


def postgres(who):
    rows = [
        ("", "LOG", "checkpoint starting: time"),
        (who, "ERROR", 'duplicate key value violates unique constraint "orders_pkey"'),
        (who, "DETAIL", "Key (id)=(4) already exists."),
        (who, "STATEMENT", "insert into orders values (4)"),
        (who, "FATAL", 'password authentication failed for user "app"'),
        ("", "LOG", "checkpoint complete: wrote 3 buffers"),
    ]
    return "".join(
        f"2026-03-02 10:00:0{n}.418 UTC [64] {user}{level}:  {text}\n"
        for n, (user, level, text) in enumerate(rows)
    )


def slow(minute, query):
    return (
        f"# Time: 2026-03-02T10:{minute:02}:00.169604Z\n# User@Host: app[app] @  [192.0.2.7]  Id:  71\n"
        f"# Query_time: 15.000223  Lock_time: 0.000000 Rows_sent: 1  Rows_examined: 90\nSET timestamp={1772445600 + 60 * minute};\n{query}\n"
    )


def edge(n):
    return {
        "ClientRequestURI": "/cart",
        "ClientRequestUserAgent": "Browser/5.0 (like any other) " * (n % 3 * 5),
        "EdgeResponseStatus": 502 if n % 10 == 0 else 200,
        "EdgeStartTimestamp": f"2026-03-02T10:00:{n:02}Z",
    }


def otlp(*severities):
    records = [
        {
            "timeUnixNano": f"177244560{n}000000000",
            "severityNumber": each,
            "body": {"stringValue": "paid"},
        }
        for n, each in enumerate(severities)
    ]
    service = {"attributes": [{"key": "service.name", "value": {"stringValue": "cart"}}]}
    return {"resourceLogs": [{"resource": service, "scopeLogs": [{"logRecords": records}]}]}


def stamped(form, count, step):
    return [
        time.strftime(form, time.gmtime(1772323200 + step * n))
        + f" INFO served request {n} {'x' * 60}\n"
        for n in range(count)
    ]


ERRORS = 'fs.logs("a.log", {level: "error"}).map(e => e.line).toArray().join()'
LEVELS = 'fs.logs("a.log").map(e => e.level).toArray().join()'
COUNT_5XX = 'fs.logs("a.log").filter(e => e.fields.status >= 500).toArray().length'
REFUSED = "*7 connect() failed (111: Connection refused) while connecting to upstream"
TRACE = [
    "2026-03-02 10:00:00,511 INFO charging",
    "2026-03-02 10:00:00,530 ERROR charge failed",
    "Traceback (most recent call last):",
    '  File "pay.py", line 11, in charge',
    "KeyError: 'amount'",
    "2026-03-02 10:00:01,002 INFO charging",
]
IN_ORDER = stamped("%Y-%m-%dT%H:%M:%SZ", 80_000, 1)

CASES = [
    # Several programs in one stream
    log(
        "docker compose logs",
        'api-1  | {"level":"info","time":"2026-03-02T10:00:00Z","msg":"listening"}\n'
        "db-1   | 2026-03-02 10:00:01.123 UTC [40] ERROR:  deadlock detected\n"
        'api-1  | {"level":"info","time":"2026-03-02T10:00:02Z","msg":"handled"}\n'
        "web-1  | "
        + request(3, 502)
        + 'api-1  | {"level":"info","time":"2026-03-02T10:00:04Z","msg":"handled"}\n',
        'fs.logs("a.log", {level: "error"}).map(e => `${e.line} ${e.fields.source}`).toArray().join()',
        "2 db-1,4 web-1",
    ),
    log(
        "kubectl logs --prefix",
        "".join(
            f"[pod/api-7cf-{pod}/api] "
            + ndjson({"level": level, "time": f"2026-03-02T10:00:0{n}Z", "msg": text, "ms": ms})
            for n, (pod, level, text, ms) in enumerate(
                [
                    ("a", "info", "handled", 5),
                    ("b", "error", "query failed", 900),
                    ("a", "info", "handled", 7),
                ]
            )
        ),
        'fs.logs("a.log", {level: "error"}).map(e => `${e.message}|${e.fields.ms}`).toArray().join()',
        "query failed|900",
    ),
    log(
        "kubectl logs --timestamps",
        "".join(
            f"2026-03-02T10:00:0{n // 5}.{n}00000000Z {line}\n" for n, line in enumerate(TRACE)
        ),
        LEVELS,
        "info,error,info",
    ),
    log(
        "nginx's two logs: the requests",
        "".join(nginx(0, "notice", f"start worker process {n}") for n in range(30, 34))
        + "".join(nginx(n, "error", REFUSED) + request(n, 502) for n in (1, 2, 3)),
        COUNT_5XX,
        "3",
    ),
    log(
        "nginx's two logs: the errors' times",
        "".join(request(n, 200) for n in range(8)) + nginx(9, "error", REFUSED) + request(9, 502),
        'String(fs.logs("a.log", {match: "Connection refused"}).next().value.time?.toISOString())',
        "2026-03-02T10:00:09.000Z",
    ),
    log(
        "a CRI line in parts, with stderr between them",
        '2026-03-02T10:00:00.100000000Z stdout F {"level":"info","msg":"started"}\n'
        '2026-03-02T10:00:01.100000000Z stdout P {"level":"error","msg":"import failed","rows":"aaaa\n'
        '2026-03-02T10:00:01.100500000Z stderr F {"level":"warn","msg":"pool is nearly full"}\n'
        '2026-03-02T10:00:01.100900000Z stdout F bbbb"}\n',
        LEVELS,
        "info,error,warn",
    ),
    # Levels
    log("PostgreSQL", postgres(""), ERRORS, "2,5"),
    log("PostgreSQL as Debian sets it up", postgres("app@shop "), ERRORS, "2,5"),
    log(
        "PostgreSQL's csvlog",
        '2026-03-02 10:00:00.470 UTC,,,12,,69a55a00.c,1,,2026-03-02 09:36:00 UTC,,0,LOG,00000,"checkpoint starting: time",,,,,,,,,""\n'
        '2026-03-02 10:00:01.470 UTC,"app","shop",470,"192.0.2.7:28182",69a55a00.1d6,1,"SELECT",2026-03-02 09:36:00 UTC,16/41,0,ERROR,57014,'
        '"canceling statement due to statement timeout",,,,,,"select pg_sleep(100)",,,""\n',
        ERRORS,
        "2",
    ),
    log(
        "java.util.logging",
        "Mar 02, 2026 10:00:00 AM org.shop.Main start\nINFO: server started\n"
        "Mar 02, 2026 10:00:05 AM org.shop.Cart save\nSEVERE: could not save the cart\nMar 02, 2026 1:00:05 PM org.shop.Cart save\nWARNING: slow save\n",
        ERRORS,
        "3",
    ),
    log(
        ".NET",
        "info: Shop.Host[14]\n      Now listening on port 8080\nfail: Shop.Cart[1]\n      Card was declined\ncrit: Shop.Host[0]\n      Out of memory\n",
        ERRORS,
        "3,5",
    ),
    log(
        "Redis",
        "1:M 02 Mar 2026 10:00:00.874 * Ready to accept connections tcp\n1:M 02 Mar 2026 10:00:05.874 # Background saving terminated by signal 9\n"
        "27:C 02 Mar 2026 10:00:06.874 * DB saved on disk\n",
        'fs.logs("a.log", {level: "warn"}).map(e => e.line).toArray().join()',
        "2",
    ),
    log(
        "Python's numbers for levels",
        ndjson(
            *(
                {
                    "time": f"2026-03-02T10:00:0{n}Z",
                    "level": number,
                    "levelname": name,
                    "message": "m",
                }
                for n, (number, name) in enumerate([(20, "INFO"), (40, "ERROR"), (30, "WARNING")])
            )
        ),
        LEVELS,
        "info,error,warn",
    ),
    log(
        "syslog with no priority",
        "Mar  2 09:00:00 h kernel: Out of memory: Killed process 12 (java)\nMar  2 09:00:01 h systemd[1]: Failed to start Shop.\n"
        "Mar  2 09:00:02 h cron[3]: session opened for user ann\n",
        ERRORS,
        "1,2",
    ),
    # Access logs
    log(
        "X-Forwarded-For",
        request(0, 200)
        + request(1, 500, "192.0.2.7, 10.0.0.5")
        + request(4, 502, "192.0.2.9, 198.51.100.2, 10.0.0.5")
        + request(5, 200),
        'fs.logs("a.log", {level: "error"}).map(e => e.fields.ip).toArray().join()',
        "192.0.2.7,192.0.2.9",
    ),
    log(
        "what follows the agent",
        request(0, 200, more=" 0.125 b57764d5") + request(1, 200, more=" 2.500 c01ab2ff"),
        'fs.logs("a.log").every(e => Object.values(e.fields).some(v => v === 0.125 || v === 2.5))',
        "true",
    ),
    # JSON and exports
    log(
        "JSON whose time has a key of its own",
        ndjson(*map(edge, range(30))),
        'const all = fs.logs("a.log").toArray(); [all.length, all.filter(e => e.fields.EdgeResponseStatus >= 500).length].join()',
        "30,3",
    ),
    log(
        "OpenTelemetry's file exporter",
        ndjson(otlp(9, 17), otlp(13)),
        'fs.logs("a.log").map(e => e.level).toArray().sort().join()',
        "error,info,warn",
    ),
    log(
        "records under a key",
        json.dumps(
            {
                "Records": [
                    {"eventTime": f"2026-03-02T10:00:0{n}Z", "eventName": "GetObject"}
                    for n in range(3)
                ]
            }
        ),
        'fs.logs("a.log", {since: "2026-03-02T10:00:01Z"}).toArray().length',
        "2",
    ),
    log(
        "an indented array",
        json.dumps(
            [
                {"timestamp": f"2026-03-02T10:00:0{n}Z", "severity": each, "textPayload": "m"}
                for n, each in enumerate(["INFO", "ERROR"])
            ],
            indent=2,
        ),
        'fs.logs("a.log", {level: "error"}).map(e => `${e.line} ${e.message}`).toArray().join()',
        "7 m",
    ),
    Case(
        "an export as CSV",
        {
            "a.csv": 'Time,Host,Level,Message\n2026-03-02T10:00:00Z,a,info,up\n2026-03-02T10:00:01Z,b,error,"no route, giving up"\n'
        },
        'fs.logs("a.csv", {level: "error"}).map(e => `${e.fields.Host}|${e.message}`).toArray().join()',
        "b|no route, giving up",
    ),
    log(
        "MySQL's slow log",
        "/usr/sbin/mysqld, Version: 8.0.36 (MySQL Community Server - GPL). started with:\nTcp port: 3306  Unix socket: /run/mysqld.sock\n"
        "Time                 Id Command    Argument\n"
        + slow(0, "select 1;")
        + slow(5, "select * from carts\nwhere total > 100;")
        + slow(7, "select 2;"),
        'fs.logs("a.log", {since: "2026-03-02T10:04Z"}).map(e => e.line).toArray().join()',
        "9,15",
    ),
    # Patterns
    log(
        "a build log with one dated line",
        "Started 2026-03-02 10:00:00\n"
        + "".join(f"Compiling part{n}.java\n" for n in range(300))
        + "\x1b[31merror:\x1b[0m cannot find symbol Foo\nDone\n",
        'fs.patterns("a.log", {level: "error"}).map(p => p.first.line).join()',
        "302",
    ),
    log(
        "an exception in a field",
        ndjson(
            *(
                {
                    "level": 50,
                    "time": 1772445600000 + n,
                    "err": {"type": kind, "message": text},
                    "msg": "request failed",
                }
                for n, (kind, text) in enumerate(
                    [("Error", "cache read timeout")] * 2 + [("TypeError", "x is undefined")] * 2
                )
            )
        ),
        'fs.patterns("a.log").length',
        "2",
    ),
    log(
        "a message on the second line",
        "".join(
            f"2026-03-02T10:00:0{n}Z fail: Shop.Cart[0]\n      {text}\n"
            for n, text in enumerate(
                ["Card was declined", "Timed out waiting for a database connection"]
            )
        ),
        'fs.patterns("a.log").length',
        "2",
    ),
    log(
        "routes stay apart, and ids do not",
        "".join(
            request(n, 500, url=f"/api/search?q=w{n}" if n % 4 else f"/api/orders/{n + 100}")
            for n in range(40)
        ),
        'fs.patterns("a.log").map(p => p.count).join()',
        "30,10",
    ),
    # Times
    log(
        "day first, from the first of a month",
        "".join(stamped("%d/%m/%Y %H:%M:%S", 22_000, 120)),
        'fs.logs("a.log", {since: "2026-03-05T00:00Z", until: "2026-03-06T00:00Z"}).toArray().length',
        "720",
    ),
    Case(
        "day first, shown by the rotation",
        {"a.log.1": "28/02/2026 09:00:00 ERROR old\n", "a.log": "01/03/2026 09:00:00 ERROR new\n"},
        'fs.logs("a.log*").map(e => e.time.toISOString().slice(0, 10)).toArray().join()',
        "2026-02-28,2026-03-01",
    ),
    log(
        "a late entry in a large log",
        "".join(
            [*IN_ORDER[:20_011], "2026-03-01T01:00:30Z ERROR late flush\n", *IN_ORDER[20_011:]]
        ),
        'fs.logs("a.log", {since: "2026-03-01T01:00Z", until: "2026-03-01T01:10Z", level: "error"}).toArray().length',
        "1",
    ),
    log(
        "no-break spaces",
        "2026-03-02 09:00:04 INFO up\n2026-03-02\u00a009:47:10\u00a0ERROR\u00a0timed out\n2026-03-02 09:47:15 WARN retry\n",
        ERRORS,
        "2",
    ),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_log_as_it_is_really_written(case):
    tree(case.files)
    assert llmbox.run(case.script, **HERE).stdout == f"{case.want}\n"


def known_formats():
    table = (ROOT / "llmbox/logs/shapes/known.js").read_text()
    load = f"((exports) => (new Function('require', 'exports', {json.dumps(table)})(() => ({{ WORD: 'x' }}), exports), exports))({{}})"
    return value(f"{load}.KNOWN.map(({{ name, sample, level }}) => ({{ name, sample, level }}))")


ENVELOPES = {
    "none": lambda line: line,
    "compose": lambda line: f"web-1  | {line}",
    "stern": lambda line: f"web-7cf9d-abcde web {line}",
    "kubectl": lambda line: f"[pod/web-7cf-a/web] {line}",
    "timestamps": lambda line: f"2026-03-02T10:00:05.000000000Z {line}",
    "CRI": lambda line: f"2026-03-02T10:00:05.000000000Z stdout F {line}",
    "Docker": lambda line: json.dumps(
        {"log": f"{line}\n", "stream": "stdout", "time": "2026-03-02T10:00:05Z"}
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("envelope", ENVELOPES)
def test_each_known_format_reads_its_sample_in_any_envelope(envelope):
    rows, expected = known_formats(), {}
    for number, row in enumerate(rows):
        lines = row["sample"].split("\n")
        tree({f"{number}.log": "".join(f"{ENVELOPES[envelope](line)}\n" for line in lines * 3)})
        is_timed = re.search("10:00:05|1772445605", row["sample"]) or envelope in (
            "timestamps",
            "CRI",
            "Docker",
        )
        when = "2026-03-02T10:00:05.000Z" if is_timed else None
        expected[row["name"]] = [[1 + at * len(lines), when, row["level"]] for at in range(3)]
    entries = "fs.logs(`${n}.log`, {year: 2026, dates: 'mdy'}).map(e => [e.line, e.time, e.level]).toArray()"
    found = value(f"Array.from({{length: {len(rows)}}}, (_, n) => {entries})", **HERE)
    assert len(rows) > 30
    assert dict(zip(expected, found, strict=True)) == expected


def test_words_of_failure_give_a_level_but_not_in_a_url_or_a_count_of_none():
    levels = {
        "connection refused by db": "error",
        "fetched https://example.com/errors/failed": None,
        "finished with 0 errors": None,
        "finished with 3 errors": "error",
    }
    tree({"a.log": "".join(f"2026-03-02T10:00:00Z {each}\n" for each in levels)})
    assert value("fs.logs('a.log').map(e => e.level).toArray()", **HERE) == [*levels.values()]


def test_extract_adds_named_groups_with_numbers_as_numbers():
    tree({"a.log": "2026-03-02T10:00:00Z INFO ann took 2.5 ms\n2026-03-02T10:00:01Z INFO idle\n"})
    script = r"fs.logs('a.log', {extract: /(?<who>\w+) took (?<ms>[\d.]+)/}).map(e => e.fields).toArray()"
    assert value(script, **HERE) == [{"who": "ann", "ms": 2.5}, {}]


def test_the_hour_that_repeats_in_autumn_is_in_order():
    clocks = ["01:50", "02:10", "02:50", "02:10", "02:50", "03:10"]
    tree({"a.log": "".join(f"2026-10-25 {each}:00 INFO a\n" for each in clocks)})
    times = value("fs.logs('a.log', {zone: 'Europe/Paris'}).map(e => e.time).toArray()", **HERE)
    assert [each[11:16] for each in times] == ["23:50", "00:10", "00:50", "01:10", "01:50", "02:10"]


def test_a_year_in_a_rotations_name_beats_the_files_date():
    tree({"syslog-20190304": "Mar  2 14:05:00 web app[1]: a\n"})
    assert value("fs.logs('syslog*').next().value.time", **HERE) == "2019-03-02T14:05:00.000Z"


@pytest.mark.parametrize(
    ("lines", "shown"),
    [
        ("/entry.sh: line 4:    12 Killed     python m.py", "Killed"),
        ("Segmentation fault (core dumped)", "Segmentation fault"),
        ("/app/a.js:4\n  x.y();\n    ^\n\nTypeError: no y\n    at main (/app/a.js:4:5)", "TypeError"),
        ("@ ERROR unhandled\n  Npgsql.PostgresException (0x80004005): too many", "PostgresException"),
        ("@ ERROR \n\n****\nFAILED TO START\n****\n\nDescription:\n\nThe port is in use.", "port is in use"),
        ("@ %LINK-3-UPDOWN: Interface Gi0/1, changed state", "changed state"),
    ],
)  # fmt: skip
def test_the_error_patterns_show_what_ended_a_program(lines, shown):
    usual = "@ INFO working\n" * 10
    tree({"a.log": f"{usual}{lines}\n{usual}".replace("@", "2026-03-02 10:00:05,000")})
    [pattern] = value("fs.patterns('a.log', {level: 'error'}).map(x => x.pattern)", **HERE)
    assert shown in pattern
