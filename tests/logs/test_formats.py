"""fs.logs learns each file's shape. These logs are made up."""

import json

import pytest
from driving import tree, value

import llmbox

HERE = {"mounts": ["."]}
MESSAGES = ["cache is cold", "Opened session 7 for ann", "retry: no answer", "disk sda1 is at 91%"]
# Each has {s} for the second, {n} for a number, {w} for a word and {m} for the message.
SHAPES = {
    "2026-03-02 14:05:{s},000 WARN  [pool-{n} {w}] c.e.{w}.Cart - {m}": "warn",
    "2026-03-02T14:05:{s}.000Z ERROR {n} --- [  {w}-exec-1] c.e.{w}.Cart      : {m}": "error",
    "2026-03-02 14:05:{s},000 - shop.{w} - WARNING - {m}": "warn",
    "2026-03-02 14:05:{s},000 - INFO  [Peer[id={n}]/0:0:1:{w}@77] - {m}": "info",
    "2026-03-02 14:05:{s}.000 | ERROR    | shop.{w}:run:{n} - {m}": "error",
    "[2026-03-02 14:05:{s}] production.ERROR: {m}": "error",
    "[ERROR] 2026-03-02 14:05:{s} [{w}] {m}": "error",
    "[Mon Mar 02 14:05:{s}.000000 2026] [{w}:warn] [pid {n}] {m}": "warn",
    "2026/03/02 14:05:{s} [error] {n}#0: {m}": "error",
    "2026-03-02 14:05:{s}.000 UTC [{n}] FATAL:  {m}": "fatal",
    "E0302 14:05:{s}.000000   {n} {w}.go:{n}] {m}": "error",
    "W, [2026-03-02T14:05:{s}.000000 #{n}]  WARN -- : {m}": "warn",
    "03-02 14:05:{s}.000  {n}  {n} D {w}: {m}": "debug",
    "03-02 14:05:{s}.000 E/{w}( {n}): {m}": "error",
    "20260302-14:05:{s}:000|Step_{w}|{n}|{m}": None,
    "[03.02 14:05:{s}] {w}.exe - {m}": None,
    "26/03/02 14:05:{s} INFO {w}.Runner: {m}": "info",
    "2026-03-02 14:05:{s}, Info                  {w}    {m}": "info",
    "{w}.log 2026-03-02 14:05:{s}.000 {n} INFO shop.{w}.api [req-{n} - -] {m}": "info",
    "- 17724603{s0} 2026.03.02 R{n}-M1 2026-03-02-14.05.{s}.000000 R{n}-M1 RAS {w} FATAL {m}": "fatal",
    "- 17724603{s0} 2026.03.02 n{n} Mar 2 06:05:{s} n{n}/n{n} {w}[{n}]: {m}": None,
    "{n} node-{n} unix.{w} state 17724603{s0} 1 {m}": None,
    "2026-03-02T14:05:{s}.000Z\tinfo\t{w}/main.go:{n}\t{m}": "info",
    "\x1b[2m2026-03-02T14:05:{s}Z\x1b[0m \x1b[33m WARN\x1b[0m {w}: {m}": "warn",
    "2026-03-02 14:05:{s} ERROR {m}": "error",
    "2026-03-02 14:05:{s} {m}": None,
    "Mar  2 14:05:{s} web{n} {w}[{n}]: {m}": None,
    "2026-03-02T15:05:{s}.000000+01:00 web{n} {w}[{n}]: {m}": None,
    "<11>1 2026-03-02T14:05:{s}Z web1 {w} {n} - - {m}": "error",
    '{{"due": "2030-01-01", "ts": 17724603{s0}.0, "msg": "{m}"}}': None,
    '{{"level": 40, "time": 17724603{s0}000, "msg": "{m}"}}': "warn",
    '{{"@timestamp": "2026-03-02T14:05:{s}Z", "log": {{"level": "ERROR"}}, "message": "{m}"}}': "error",
    'ts=2026-03-02T14:05:{s}Z level=warn caller={w}.go:{n} msg="{m}"': "warn",
    "2026-03-02T14:05:{s}.000000000Z stderr F ERROR {m}": "error",
    '{{"log":"2020-01-01 00:00:00 WARN {m}\\n","stream":"stdout","time":"2026-03-02T14:05:{s}Z"}}': "warn",
}


def entries(source="a.log", options="{}", keep="e => e"):
    return value(f"fs.logs({source!r}, {options}).map({keep}).toArray()", **HERE)


def test_the_time_level_and_message_of_each_shape():
    words = ["cart", "auth", "mail"]
    for number, shape in enumerate(SHAPES):
        values = (
            {
                "s": f"{s:02}",
                "s0": f"{s:02}",
                "n": 100 + s * 7,
                "w": words[s % 3],
                "m": MESSAGES[s % 4],
            }
            for s in range(20)
        )
        tree({f"{number}.log": "".join(shape.format(**each) + "\n" for each in values)})
    script = "fs.logs(`${n}.log`, {year: 2026}).map(e => [e.time, e.level, e.message]).toArray()"
    found = value(f"Array.from({{length: {len(SHAPES)}}}, (_, n) => {script})", **HERE)
    wrong = {}
    for (shape, level), given in zip(SHAPES.items(), found, strict=True):
        start = "ERROR " * ("stderr F" in shape)
        expected = [
            [f"2026-03-02T14:05:{s:02}.000Z", level, start + MESSAGES[s % 4]] for s in range(20)
        ]
        if given != expected:
            wrong[shape] = next(
                (a for a, b in zip(given, expected, strict=False) if a != b), len(given)
            )
    assert wrong == {}


TRACES = {
    "java": "java.io.IOException: gone\n\tat a.B.c(B.java:1)\nCaused by: x.Y: z\n\t... 3 more",
    "python": 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    f()\nKeyError: 1',
    "go": "\ngoroutine 1 [running]:\nmain.(*T).f(0x1)\n\t/a/main.go:12 +0x1d\ncreated by main.g",
    "node": "TypeError: x is null\n    at f (/a/b.js:1:2)\n    at g (node:x:3:4) {\n  code: 1\n}",
}
WRAPPERS = {
    "plain": lambda line: line,
    "cri": lambda line: f"2026-03-02T14:05:00.5Z stderr F {line}",
    "docker": lambda line: json.dumps(
        {"log": f"{line}\n", "stream": "stderr", "time": "2026-03-02T14:05:00Z"}
    ),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("time", ["2026-03-02 14:05:00 ", ""])
def test_a_stack_trace_belongs_to_its_entry(wrapper, time):
    texts = [
        text
        for trace in TRACES.values()
        for text in (f"{time}ERROR failed\n{trace}", f"{time}INFO next")
    ]
    texts = ["\n".join(map(WRAPPERS[wrapper], text.split("\n"))) for text in texts]
    tree({"a.log": "\n".join(texts)})
    assert entries(keep="e => [e.level, e.text]") == [
        *map(list, zip(["error", "info"] * 4, texts, strict=True))
    ]


def test_a_trace_that_syslog_cut_into_lines_is_one_entry():
    lines = ["ERROR failed", *TRACES["python"].split("\n"), "next"]
    tree({"a.log": "".join(f"Mar  2 14:05:00 web app[7]: {line}\n" for line in lines)})
    assert entries(keep="e => e.line") == [1, 6]


def test_the_parts_of_a_long_container_line_are_joined():
    parts = ['F {"level": "info", "msg": "a"}', 'P {"level": "error", ', 'F "msg": "b"}']
    tree({"a.log": "".join(f"2026-03-02T14:05:00Z stdout {each}\n" for each in parts)})
    assert entries(keep="e => [e.level, e.message, e.fields.stream]") == [
        ["info", "a", "stdout"],
        ["error", "b", "stdout"],
    ]


def test_fields_are_what_the_format_names():
    request = (
        '10.0.0.1 - ann [02/Mar/2026:14:05:01 +0000] "GET /a?b=1 HTTP/1.1" 503 - "-" "curl" rt=0.5'
    )
    tree({"1.log": request, "2.log": "2026-03-02T14:05:02Z web sshd[7]: closed port=22"})
    tree({"3.log": '{"ts": "2026-03-02T14:05:03Z", "user": {"id": 5}}'})
    access, syslog, keyed = entries("*.log")
    assert (access["level"], access["message"]) == ("error", "GET /a?b=1 503")
    assert access["fields"] == {
        "ip": "10.0.0.1",
        "user": "ann",
        "method": "GET",
        "url": "/a?b=1",
        "protocol": "HTTP/1.1",
        "status": 503,
        "bytes": 0,
        "referer": None,
        "agent": "curl",
        "rt": "0.5",
    }
    assert syslog["fields"] == {"host": "web", "app": "sshd", "pid": "7", "port": "22"}
    assert keyed["fields"]["user"] == {"id": 5}


def test_lines_that_another_program_wrote_are_entries_too():
    own = '{"time": "2026-03-02T14:05:0%d.000Z", "level": "info", "msg": "a"}\n'
    tree({"a.log": own % 1 + own % 2 + "2026/03/02 14:05:03 [error] b\n" + own % 4 + own % 5})
    assert entries(options="{level: 'error'}", keep="e => [e.line, e.time]") == [
        [3, "2026-03-02T14:05:03.000Z"]
    ]


def said(script):
    return llmbox.run(script, **HERE).stderr


def test_what_is_guessed_or_left_out_is_said():
    clean = "2026-03-02T14:05:00Z INFO a\n"
    tree({"clean.log": clean, "none.log": "a\nb\n", "sys.log": "Mar  2 14:05:00 web app[1]: a\n"})
    tree(
        {
            "crash.log": f"{clean}panic: nil map\n\ngoroutine 1 [running]:\n",
            "d/wtmp": bytes(range(99)) * 9,
        }
    )
    assert said("[...fs.logs('clean.log', {level: 'error', since: '2026-01-01'})]") == ""
    assert said("[...fs.logs('sys.log', {year: 2026, zone: 'UTC'})]") == ""
    assert said("[...fs.logs('sys.log', {level: 'error'})]") == ""
    warnings = said("[...fs.logs('*.log', {since: '2000-01-01T00:00Z'}), ...fs.logs('d')]")
    expected = ["none.log: no times", "no zone", "binary files: 1"]
    expected += ["2 entries, such as none.log:1, had no time"]
    assert [each for each in expected if each not in warnings] == []
    assert "no year" in said("[...fs.logs('sys.log', {until: '2001-01-01'})]")
    assert entries("crash.log", "{level: 'error'}", "e => e.line") == [2]


def test_a_years_end_inside_a_file_or_between_two():
    line = "{} 23:00:00 web app[1]: a\n".format
    tree({"a.log.1": line("Dec 31") + line("Jan  1"), "a.log": line("Jan  2")})
    days = entries("a.log*", "{year: 2025, zone: 'Europe/Paris'}", "e => e.time")
    assert days == [f"{day}T22:00:00.000Z" for day in ("2025-12-31", "2026-01-01", "2026-01-02")]


def test_an_entry_in_colour_among_plain_ones_is_its_own():
    plain = "2026-03-02T14:05:00Z INFO a\n" * 20
    tree({"a.log": f"{plain}\x1b[31m2026-03-02T14:05:01Z ERROR b\x1b[0m\n"})
    assert entries(options="{level: 'error'}", keep="e => [e.line, e.message]") == [[21, "b"]]


def test_the_time_of_logging_is_preferred_to_that_of_what_is_logged():
    tree({"a.log": '{"created_at":"2020-01-01T00:00:00Z","logged_at":"2026-03-02T10:00:00Z"}\n'})
    assert value("fs.logs('a.log').next().value.time.getFullYear()", mounts=["."]) == 2026


def test_a_flow_logs_header_and_an_empty_trail_are_no_entries():
    flows = "version srcaddr dstaddr bytes start end action\n2 10.0.0.1 10.0.0.2 5 1772445600 1772445660 ACCEPT\n"
    tree({"flows.log": flows, "trail.json": '{"Records":[]}'})
    script = "fs.logs('*').map(({time, fields}) => [time, fields.action]).toArray()"
    assert value(script, mounts=["."]) == [["2026-03-02T10:00:00.000Z", "ACCEPT"]]
