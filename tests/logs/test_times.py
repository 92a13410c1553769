import json
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from driving import value

import llmbox

LINES = {
    '1.2.3.4 - - [02/Mar/2026:09:00:04 -0700] "GET /2020-01-01"': "2026-03-02T16:00:04.000Z",
    "[Mon Mar 02 09:00:04 2026] [error] failed": "2026-03-02T09:00:04.000Z",
    "[Mon Mar 02 09:00:04.123456 2026] [core:error]": "2026-03-02T09:00:04.123Z",
    "Mon Mar  2 09:00:04 UTC 2026": "2026-03-02T09:00:04.000Z",
    "Mar  2 09:00:04 host sshd[2024]: at 2020-01-01": "2019-03-02T09:00:04.000Z",
    "2026-03-02 09:00:04,5 INFO started": "2026-03-02T09:00:04.500Z",
    "2026-03-02 09:00:04 -12 items": "2026-03-02T09:00:04.000Z",
    "02 Mar 2026 09:00:04,459 INFO": "2026-03-02T09:00:04.459Z",
    "2026/03/02 09:00:04 [error] 7#7": "2026-03-02T09:00:04.000Z",
    'level=info time="2026-03-02T09:00:04.123456789+05:30"': "2026-03-02T03:30:04.123Z",
    "2026-03-02 09:00:04+01": "2026-03-02T08:00:04.000Z",
    "Mon, 02 Mar 2026 09:00:04 GMT": "2026-03-02T09:00:04.000Z",
    "2026-03-02": "2026-03-02T00:00:00.000Z",
    "2026-02-30 09:00:04": None,
    "03/02/2026 09:00:04": None,  # day or month first? It does not guess.
    "    at Main.run(Main.java:12)": None,
}


def test_common_timestamps_are_found_and_parsed():
    found = value(f"{json.dumps(list(LINES))}.map(line => parseTime(line, {{ year: 2019 }}))")
    assert dict(zip(LINES, found, strict=True)) == LINES


def test_a_zone_applies_only_where_the_line_has_none():
    lines = ["2026-01-15 12:00:00", "2026-07-15 12:00:00", "2026-07-15 12:00:00Z"]
    script = f"{lines}.map(line => parseTime(line, {{ zone: 'Europe/Paris' }}).getHours())"
    assert value(script) == [11, 10, 12]


def test_a_line_with_no_year_is_not_put_in_the_future():
    now = datetime.now(UTC)
    [found] = value(f"['{now + timedelta(days=40):%b} 15 12:00:00'].map(parseTime)")
    assert now - timedelta(days=366) < datetime.fromisoformat(found) < now


def parsed(lines, assume="{ year: 2026 }"):
    """Each line's time, and the warnings."""
    script = f"JSON.stringify({json.dumps(list(lines))}.map(line => parseTime(line, {assume})))"
    result = llmbox.run(script)
    warnings = [line for line in result.output.splitlines() if line.startswith("Warning: ")]
    return dict(zip(lines, json.loads(result.stdout), strict=True)), warnings


# All of these happened at 21:15 UTC on 2 March 2026.
SAME_MINUTE = {
    "zones": [
        "2026-03-02 22:15:00 CET [311] LOG: checkpoint",
        "2026-03-03 06:15:00 JST",
        "Mon Mar  2 13:15:00 PST 2026",
        "Mon Mar 2 22:15:00 2026 +0100",
        "2026-03-02 16:15:00 (EST) up",
        "2026-03-02T22:15:00[Europe/Paris]",
        "2026-03-02T22:15:00+01:00[Europe/Paris]",
        "2026-03-02 18:15:00 America/Argentina/Buenos_Aires up",
        "2026-03-02 18:15:00 -03 [311] LOG: checkpoint",
        "2026-03-03 02:45:00 UTC+5:30",
        "2026-03-02 22:15:00 GMT+1",
        "2026-03-03 05:15:00 +0800 CST m=+0.1",
        "2026-03-03 07:15:00 +1000 INFO up",
    ],
    "what is no zone": [
        "2026-03-02 21:15:00 +1234 rows copied",
        "2026-03-02 21:15:00 -1000 bytes",
        "2026-03-02 21:15:00 +2000",
        "2026-03-02 21:15:00 GET /",
        "2026-03-02 21:15:00 ESTABLISHED",
        "Mar  2 21:15:00 EST-web1 cron[1]: up",
        "Mar  2 21:15:00 am-web1 cron[1]: up",
    ],
    "twelve-hour clocks": [
        "2026-03-02 09:15:00 PM WARN slow",
        "Mar 02, 2026 9:15:00 PM org.example.Main run",
        "March 2nd, 2026 at 4:15 p.m. EST",
        "Mar 2, 2026, 9:15:00\u202fPM",
        "2026-03-03 12:15am +0300",
        "2026-03-02 12:15 PM AKST",
    ],
    "spellings": [
        "E0302 21:15:00.000000    17 sync.go:88] lost",
        "I20260302 21:15:00.000000 17 sync.cc:88] up",
        "03-02 21:15:00.000  1702  2395 D Window: up",
        "20260302T211500Z",
        "2026.03.02 21:15:00.000000 [ 7 ] up",
        "2026-3-2 21:15:0",
        "2026-03-02-21.15.00.000000",
        "[web] 2026/03/02 - 21:15:00 | 200",
        "2026-03-02\t21:15:00\tFRA2",
        "02.03.2026 21:15:00",
        "2nd March 2026 21:15",
        "Monday, 02-Mar-26 21:15:00 GMT",
        "2026-Mar-02 21:15:00",
        "[7] 02 Mar 21:15:00.000 * ready",
    ],
    "epoch numbers": [
        '{"level":30,"time":1772486100000}',
        '{"ts":1772486100.0004,"msg":"up"}',
        '{"ts":1.7724861e+09}',
        '{"__REALTIME_TIMESTAMP" : "1772486100000000"}',
        '{"timeUnixNano":"1772486100000999999"}',
        '{"instant":{"epochSecond":1772486100,"nanoOfSecond":5}}',
        "level=info ts=1772486100 msg=up",
        "1772486100.000    12 10.0.0.1 TCP_MISS/200 GET /2020/01/01/",
        "type=LOGIN msg=audit(1772486100.000:45): pid=1",
        "1772486100000",
    ],
    "the entry's own": [
        '{"log":"expires 2030-01-01T00:00:00Z\\n","time":"2026-03-02T21:15:00Z"}',
        '{"job":{"time":"2030-01-01T00:00:00Z"},"@timestamp":"2026-03-02T21:15:00Z"}',
        '{"msg":"{\\"time\\":\\"2030-01-01 00:00\\"}","ts":1772486100}',
        '{"time":12.5,"date":"2030-01-01","timestamp":"2026-03-02 21:15:00"}',
        '{"due":"2030-01-01","t":{"$date":"2026-03-02T21:15:00Z"}}',
        '{"started":"2026-03-02T21:15:00Z","time":"00:01:30"}',
        'web-1  | {"msg":"due 2030-01-01","time":"2026-03-02T21:15:00Z"}',
        'msg="due 2030-01-01 time=2031-01-01" time=2026-03-02T21:15:00Z',
        "date=2026-03-02 time=21:15:00 action=deny",
        "time=2026-03-02 09:15:00 PM level=info",
        '2026-03-02T21:15:00Z stdout F {"time":"2030-01-01T00:00:00Z"}',
        "host=a 2026-03-02 21:15:00 next time=2030-01-01T00:00:00Z",
        "logs/app-2026-03-01.log:2026-03-02 21:15:00 INFO up",
    ],
}


@pytest.mark.parametrize("kind", SAME_MINUTE)
def test_a_time_is_read_rightly_and_quietly(kind):
    lines = SAME_MINUTE[kind]
    assert parsed(lines) == (dict.fromkeys(lines, "2026-03-02T21:15:00.000Z"), [])


def test_numbers_that_are_not_times_give_null():
    lines = ['{"time":1250}', '{"id":1772486100,"ok":true}', "order 1772486100 sent", "v1.2.3", ""]
    assert parsed(lines) == (dict.fromkeys(lines), [])


def test_day_and_month_are_told_apart_only_where_the_line_proves_it():
    lines = {
        "03/25/2026 09:00:00": "2026-03-25T09:00:00.000Z",
        "25/03/2026 09:00:00": "2026-03-25T09:00:00.000Z",
        "03/04/2026 09:00:00 expires 2030-01-01": None,
        "26/03/25 09:00:00 expires 2030-01-01": None,
        '{"msg":"expires 2030-01-01","time":"03/04/2026 09:00"}': None,
    }
    found, [warning] = parsed(lines)
    assert found == lines
    assert "03/04/26" in warning


@pytest.mark.parametrize(
    ("suffix", "zone", "clock", "warning"),
    [
        ("IST", "Europe/Dublin", "11:00", None),
        ("IST", "Asia/Kolkata", "06:30", None),
        ("CST", "Asia/Shanghai", "04:00", None),
        ("CST", "America/Chicago", "18:00", None),
        ("CEST", "Asia/Tokyo", "10:00", None),
        ("CST", None, "18:00", "UTC-06:00, but it can also be UTC+08:00"),
        ("BST", "Asia/Tokyo", "11:00", "UTC+01:00, but it can also be UTC+06:00"),
        ("WEST gate", None, "11:00", "just a word"),
        ("WEST gate", "Asia/Tokyo", "03:00", "taken as a word"),
        ("+1000 widgets", None, "02:00", "may be a count"),
        ("Europe/Atlantis", None, "12:00", "not a known zone"),
    ],
)
def test_a_doubtful_zone_is_settled_or_said(suffix, zone, clock, warning):
    line = f"2026-07-01 12:00:00 {suffix}"
    found, warnings = parsed([line], json.dumps({"zone": zone}))
    assert found[line] == f"2026-07-01T{clock}:00.000Z"
    assert [warning in each for each in warnings] == ([True] if warning else [])


@pytest.mark.parametrize("assume", ["{ timezone: 'Asia/Tokyo' }", "'Asia/Tokyo'"])
def test_a_mistaken_option_is_said(assume):
    _, [warning] = parsed(["2026-07-01 12:00:00", "2026-07-01 12:00:01"], assume)
    assert "zone" in warning


def test_a_skipped_hour_moves_on_and_a_repeated_one_is_the_first():
    lines = {
        "2026-03-29 01:59:59": "2026-03-29T00:59:59.000Z",
        "2026-03-29 02:30:00": "2026-03-29T01:30:00.000Z",
        "2026-03-29 03:00:00": "2026-03-29T01:00:00.000Z",
        "2026-10-25 02:59:59": "2026-10-25T00:59:59.000Z",
        "2026-10-25 03:00:00": "2026-10-25T02:00:00.000Z",
    }
    assert parsed(lines, "{ zone: 'Europe/Berlin' }") == (lines, [])


def test_any_instant_in_any_spelling_and_zone_comes_back():
    chance = random.Random(1)
    spellings = ["%Y-%m-%dT%H:%M:%S.%f", "%Y/%m/%d %H:%M:%S,%f", "%d/%b/%Y:%H:%M:%S"]
    spellings += ["%b %d, %Y %I:%M:%S %p", "%d %B %Y %H:%M:%S.%f", "%d.%m.%Y %H:%M:%S"]
    spellings += ["%Y%m%dT%H%M%S", "%Y-%m-%d %I:%M:%S.%f %p"]
    zones = ["UTC", "Europe/Berlin", "America/Los_Angeles", "Asia/Tokyo", "Australia/Adelaide"]
    frames = ["@", "@ INFO up", "[@] due 2030-01-01", 'msg="due 2030-01-01" ts="@"', "WARN  @ x"]
    frames += ['{"due":"2030-01-01","time":"@"}', '10.0.0.1 - - [@] "GET /"']
    lines = {}
    for _ in range(3000):
        spelling, zone = chance.choice(spellings), chance.choice(zones)
        instant = datetime.fromtimestamp(chance.randrange(10**9, 17 * 10**8), UTC)
        instant += timedelta(milliseconds=chance.randrange(1000) if "%f" in spelling else 0)
        local = instant.astimezone(ZoneInfo(zone))
        suffix = chance.choice(["%z", " %z", " %Z", " %Z" if local.fold else f" {zone}"])
        line = chance.choice(frames).replace("@", local.strftime(spelling + suffix))
        lines[line] = instant.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    found, warnings = parsed(lines)
    assert {line: time for line, time in found.items() if time != lines[line]} == {}
    assert warnings == []
