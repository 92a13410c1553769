"""`learn` is no global, so these load its modules inside a script."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from driving import ROOT, value

FLAGS = ["noYear", "noZone", "orderUnproven", "timeOnly", "dateOnly"]
MODULES = {
    f"times/{file.stem}": file.read_text() for file in (ROOT / "llmbox/logs/times").glob("*.js")
}
LOAD = f"""((sources, loaded) => function load(name) {{
  if (!loaded[name]) new Function("require", "exports", sources[name])(load, loaded[name] = {{}});
  return loaded[name];
}})({json.dumps(MODULES)}, {{ "runtime/bridge": {{ warn() {{}} }} }})"""
READ = """(learn, lines, sample, assume, flags) => {
  const reader = learn(lines.slice(0, sample), assume);
  if (!reader) return null;
  const found = lines.map(line => [reader.read(line), line.slice(reader.start, reader.end)]);
  return {
    times: found.map(([time]) => time),
    spans: found.filter(([time]) => time).map(([, span]) => span),
    flags: flags.filter(flag => reader[flag]),
  };
}"""


def learned(lines, sample=1000, **assume):
    arguments = json.dumps([lines, sample, assume, FLAGS])
    return value(f"({READ})({LOAD}('times/learn').learn, ...{arguments})")


def at(text):
    return round(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp() * 1000)


CONTINUATIONS = [
    "    at shop.Orders.place(Orders.java:12)",
    "Caused by: shop.Expired: token ran out at 2019-05-05 10:00:00",
    "\t2019-05-05 10:00:00,000 was the last attempt",
    "",
]
# What comes before the time, the time, what follows it, and the flags.
SHAPES = [
    ("", "{t:%Y-%m-%d %H:%M:%S},{ms:03}", " INFO due 2030-01-01 00:00:00", ["noZone"]),
    ("", "{t:%y%m%d %H%M%S}", " {n} INFO up", ["noZone"]),
    ("", "{t:%Y%m%d}-{t.hour}:{t.minute}:{t.second}:{ms}", "|pump|{n}|up", ["noZone"]),
    ("", "{t:%Y%m%d%H%M%S}", ";{n};up", ["noZone"]),
    ("", "{t:%y/%m/%d %H:%M:%S}", " INFO up", ["noZone"]),
    ("", "{t:%d/%m/%Y %I:%M:%S %p}", " up", ["noZone"]),
    ("[", "{t:%m.%d %H:%M:%S}", "] till.exe - open", ["noYear", "noZone"]),
    ("", "{t:%m-%d %H:%M:%S}.{ms:03}", "  {n}  77 D Door: up", ["noYear", "noZone"]),
    ("<{n}>", "{t:%b %e %H:%M:%S}", " web cron[{n}]: up", ["noYear", "noZone"]),
    ("W", "{t:%m%d %H:%M:%S}.{ms:03}000", " {n} a.go:1] up", ["noYear", "noZone"]),
    ("[{t:%a} ", "{t:%b %d %H:%M:%S %Y}", "] [notice] up", ["noZone"]),
    ("\x1b[32m", "{t:%Y-%m-%dT%H:%M:%S}Z", "\x1b[0m up", []),
    ("", "{t:%H:%M:%S}.{ms:03}", " [main] up", ["noYear", "noZone", "timeOnly"]),
    ("{n} rack-{n} fan {words} ", "{epoch}", " 1 up", []),
    ("- ", "{epoch}", " {t:%Y.%m.%d} node{n} {t:%b %e %H:%M:%S} up", []),
    ("{id} ", "{t:%Y-%m-%d %H:%M:%S}", " up", ["noZone"]),
    ("api.log.2025-12-01_08:00:00 ", "{t:%Y-%m-%d %H:%M:%S}", " up", ["noZone"]),
    ("INFO  [{words}] ", "{t:%Y-%m-%d %H:%M:%S}", " up", ["noZone"]),
    ("WARN {words} ", "{t:%Y-%m-%d %H:%M:%S}", " up", ["noZone"]),
    ("10.0.0.{n} - {words} [", "{t:%d/%b/%Y:%H:%M:%S} +0000", '] "GET /"', []),
    ('msg="{words}" time="', "{t:%d/%m/%Y %H:%M:%S}", '" n={n}', ["noZone"]),
]


@pytest.mark.slow
@pytest.mark.parametrize(("before", "time", "after", "flags"), SHAPES)
def test_a_shape_is_learned_among_continuation_lines(before, time, after, flags):
    chance = random.Random(1)
    moment = datetime(2025, 12, 31, 22, tzinfo=UTC)
    lines, times, spans = [], [], []
    for _ in range(120):
        moment += timedelta(seconds=chance.randrange(200))
        parts = {
            "t": moment,
            "epoch": int(moment.timestamp()),
            "ms": chance.randrange(1000) if "{ms" in time else 0,
            "n": chance.randrange(190),
            "id": chance.randrange(10**9, 17 * 10**8),
            "words": " ".join(["pool"] * chance.randint(1, 3)),
        }
        more = chance.choices(CONTINUATIONS, k=chance.choice([0, 0, 0, 4]))
        lines += [(before + time + after).format(**parts), *more]
        times += [parts["epoch"] * 1000 + parts["ms"], *[None] * len(more)]
        spans.append(time.format(**parts))
    found = learned(lines, latest=times[0] + 5 * 3_600_000)
    assert found == {"times": times, "spans": spans, "flags": flags}


def test_entries_are_found_when_their_continuations_have_more_dates():
    dump = [f"row {n} expires 2030-01-0{n + 1} 00:00:00" for n in range(8)]
    lines = [line for n in range(3) for line in (f"Mar  2 10:00:0{n} db dump:", *dump)]
    times = learned(lines, year=2026)["times"]
    assert [time for time in times if time] == [at(f"2026-03-02 10:00:0{n}") for n in range(3)]


def test_a_banner_does_not_set_the_shape():
    lines = ["Opened at 2026/03/02 09:00:00", *(f"260302 10000{n} up" for n in range(4))]
    assert learned(lines)["times"] == [None, *(at(f"2026-03-02 10:00:0{n}") for n in range(4))]


@pytest.mark.parametrize(
    "lines",
    [
        [],
        ["starting", "listening on 10.0.0.1:8080", "licence ends 2030-01-01 00:00:00", "a", "b"],
        [f"order {1_000_000_007 + n * 35_000_000} sent" for n in range(20)],
        [f"link 00:11:22:33:44:{n} up" for n in range(10, 30)],
        ['{"time":12}', '{"time":15}'],
    ],
)
def test_a_file_with_no_times_gives_null(lines):
    assert learned(lines) is None


def test_a_given_year_is_the_first_lines_and_a_late_line_keeps_its_own():
    clocks = ["Dec 31 23:59:58", "Jan  1 00:00:01", "Dec 31 23:59:59", "Jan  1 00:00:02"]
    found = learned([f"{clock} web up" for clock in clocks], 1, year=2019, zone="Asia/Tokyo")
    expected = ["14:59:58", "15:00:01", "14:59:59", "15:00:02"]
    assert found["times"] == [at(f"2019-12-31 {clock}") for clock in expected]


def test_an_unproven_order_is_flagged_and_proof_settles_it():
    lines = ["12/04/2026 10:00:00 up", "13/04/2026 10:00:00 up"]
    assert learned(lines[:1], latest=at("2027-06-01"))["flags"] == ["noZone", "orderUnproven"]
    found = learned(lines, latest=at("2027-06-01"))
    assert found["times"] == [at("2026-04-12 10:00"), at("2026-04-13 10:00")]


def test_midnight_proves_the_order():
    found = learned(["03/04/2026 23:59:00 up", "04/04/2026 00:01:00 up"], latest=at("2027-06-01"))
    assert found["times"] == [at("2026-04-03 23:59"), at("2026-04-04 00:01")]
    assert found["flags"] == ["noZone"]


def test_a_two_digit_year_is_the_one_nearest_the_files_last_change():
    found = learned(["21/06/09 20:10:40 up"], latest=at("2026-01-01"))
    assert found["times"] == [at("2021-06-09 20:10:40")]
    assert "orderUnproven" in found["flags"]


def test_a_count_after_the_clock_is_no_offset_in_a_file_that_has_none():
    lines = [f"2026-03-02 10:00:00 {text}" for text in ("up", "+1000 stock", "down")]
    assert learned(lines)["times"] == [at("2026-03-02 10:00")] * 3


def test_a_fields_value_becomes_milliseconds():
    values = [1772445600.25, 1772445600250, "1772445600250999999", "2026-03-02 11:00:00.25"]
    values += [{"seconds": "1772445600", "nanos": 250_000_000}, 12.5, "soon", None, True]
    convert = f"{LOAD}('times/values').timeOfValue"
    found = value(f"{json.dumps(values)}.map(each => {convert}(each, {{ zone: 'Europe/Paris' }}))")
    assert found == [at("2026-03-02 10:00:00.250")] * 5 + [None] * 4
