"""fs.compare, on made-up incidents in the traffic of a made-up shop."""

import gzip
import json
import random
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from driving import ROOT, printed, tree, value

import llmbox

HERE = {"mounts": ["."]}
START = datetime(2026, 3, 2, 13)
ONSET = 2400  # seconds into the hour
SINCE = "{since: '2026-03-02T13:40Z'}"
ROUTES = {"/search": 30, "/cart": 12, "/pay": 80, "/home": 5}  # the usual milliseconds


def as_json(time, level, message, fields):
    return json.dumps({"time": time, "level": level, "msg": message, **fields})


def as_text(time, level, message, fields):
    pairs = " ".join(f"{key}={each}" for key, each in fields.items())
    return f"{time} {level.upper()} {message} {pairs}"


def write(entries, form=as_json, name="a.log"):
    stamp = lambda at: f"{(START + timedelta(seconds=at)).isoformat(timespec='milliseconds')}Z"  # noqa: E731
    ordered = sorted(entries, key=lambda each: each[0])
    tree({name: "".join(f"{form(stamp(at), *rest)}\n" for at, *rest in ordered)})


def traffic(fault=None, seed=0, count=4000):
    """One entry for each request. From the onset, `fault` changes them or gives "drop"."""
    chance = random.Random(seed)
    for _ in range(count):
        at, route = chance.uniform(0, 3600), chance.choices([*ROUTES], [4, 3, 1, 6])[0]
        fields = {
            "route": route,
            "host": f"web{chance.randrange(5)}",
            "tenant": f"t{min(int(chance.paretovariate(0.8)), 30)}",
            "version": "2.4.0",
            "session": f"{chance.getrandbits(48):x}",
            "ms": round(ROUTES[route] * chance.lognormvariate(0, 0.4)),
            "failed": chance.random() < 0.02,
        }
        if fault and at >= ONSET and fault(fields, chance) == "drop":
            continue
        is_failed = fields.pop("failed")
        yield (
            at,
            *(("error", "request failed") if is_failed else ("info", "request served")),
            fields,
        )


def requests(slow=None, down=None, seed=0):
    """Each passes through four services and back."""
    chance = random.Random(seed)
    for _ in range(900):
        at, trace = chance.uniform(0, 3600), f"{chance.getrandbits(64):016x}"
        is_late, chain, outcome = (
            at >= ONSET,
            ["gateway", "orders", "stock", "ledger"],
            ("info", "answered"),
        )
        for depth, service in enumerate(chain):
            at += chance.uniform(0.002, 0.006)
            yield at, "info", f"{service} received", {"service": service, "trace_id": trace}
            at += 0.002 + 0.4 * (is_late and service == slow)
            yield at, "info", f"{service} checked", {"service": service, "trace_id": trace}
            if is_late and service == down and chance.random() < 0.5:
                chain, outcome = chain[: depth + 1], ("error", "could not answer")
                break
        for service in reversed(chain):
            at += chance.uniform(0.002, 0.006)
            yield at, outcome[0], f"{service} {outcome[1]}", {"service": service, "trace_id": trace}


def compare(options=SINCE, source="a.log"):
    return value(f"fs.compare('{source}', {options})", **HERE)


def one_tenant_fails(fields, chance):
    fields["failed"] |= fields["tenant"] == "t3" and chance.random() < 0.8


def search_is_slow(fields, _):
    fields["ms"] *= 4 if fields["route"] == "/search" else 1


def a_new_version_fails(fields, chance):
    if chance.random() < 0.3:
        fields.update(version="2.4.1", failed=chance.random() < 0.4)


def a_host_falls_silent(fields, _):
    return "drop" if fields["host"] == "web3" else None


FAULTS = {
    one_tenant_fails: {"tenant": "t3"},
    search_is_slow: {"route": "/search"},
    a_new_version_fails: {"version": "2.4.1"},
    a_host_falls_silent: {"host": "web3"},
}


@pytest.mark.parametrize("form", [as_json, as_text])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_first_finding_locates_the_fault_whether_or_not_its_time_is_given(fault, form):
    write(traffic(fault), form)
    script = f"[{SINCE}, {{}}].map(each => fs.compare('a.log', each)).map(all => [all.onset, all.length, all[0].where])"
    (_, count, where), (onset, _, found) = value(script, **HERE)
    assert FAULTS[fault].items() <= where.items()
    assert FAULTS[fault].items() <= found.items()
    assert count <= 2
    assert abs(datetime.fromisoformat(onset[:-1]) - START - timedelta(seconds=ONSET)).seconds < 240


def test_printed_a_finding_has_its_figures_and_a_line_to_cite():
    write(traffic(search_is_slow))
    text, example = printed(f"fs.compare('a.log', {SINCE})", **HERE).splitlines()
    assert text == "1. number: ms for route=/search: median 31 → 124"
    line = value(f"[...fs.lines('a.log')][{example.rpartition(':')[2]} - 1]", **HERE)
    assert json.loads(line)["route"] == "/search"


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["slow", "down"])
@pytest.mark.parametrize("service", ["orders", "stock"])
def test_the_service_where_a_change_starts_is_blamed_and_not_its_callers(fault, service):
    write(requests(**{fault: service}))
    first = compare()[0]
    assert (first["kind"], first["where"]["service"]) == ("step", service)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_two_samples_of_healthy_traffic_give_nothing(seed):
    write(traffic(seed=seed), as_text)
    write(traffic(seed=seed + 100, count=1500), as_text, "b.log")
    write(requests(seed=seed), name="c.log")
    calls = [f"'a.log', {SINCE}", "'a.log'", "'a.log', {level: 'error'}"]
    calls += ["'a.log', {baseline: {source: 'b.log'}}", f"'c.log', {SINCE}", "'c.log'"]
    found = value(f"[{', '.join(f'fs.compare({each})' for each in calls)}].flat()", **HERE)
    assert [each["text"] for each in found] == []


def test_rates_are_compared_and_not_counts():
    steady = [(at, "warn", "queue is long", {}) for at in range(0, ONSET, 60)]
    risen = [(at, "warn", "queue is long", {}) for at in range(ONSET, 3600, 6)]
    write([*traffic(), *steady, *risen])
    [finding] = compare()
    assert (finding["kind"], "1 → 10 a minute" in finding["text"]) == ("more", True)


def test_a_rare_change_just_before_the_trouble_comes_first():
    changes = [
        (300, "info", "cache warmed", {}),
        (ONSET - 40, "info", "flag fast_path enabled", {}),
    ]
    write([*traffic(one_tenant_fails), *changes])
    assert compare("{}")[0]["example"]["message"] == "flag fast_path enabled"


def test_errors_are_compared_with_the_rest():
    write(traffic(a_new_version_fails))
    assert compare("{level: 'error'}")[0]["where"]["version"] == "2.4.1"


def test_a_bad_build_is_compared_with_a_good_one():
    steps = [f"step {each} of the build" for each in "abcdefghijkl"]
    noise = "error: optional plugin was not found"
    tree({"good.log": "\n".join([noise, *steps, "Done"])})
    broken = ["Cart.java:7: error: cannot find symbol Foo", "Process completed with exit code 1"]
    tree({"bad.log": "\n".join([noise, *steps[:9], *broken])})
    assert compare("{baseline: {source: 'good.log'}}", "bad.log")[0]["example"]["line"] == 11
    assert value("fs.patterns('bad.log', {baseline: {source: 'good.log'}})[0].before", **HERE) == 0


@pytest.mark.slow
def test_memory_is_bounded_however_many_requests_and_values_there_are():
    line = "2026-03-02T13:{:02}:00Z INFO served trace_id=a{:09x} user=u{}\n".format
    tree({"a.log": "".join(line(n // 8000, n // 2, n * 7919 % 99_991) for n in range(480_000))})
    assert value(f"fs.compare('a.log', {SINCE})", max_memory=200, **HERE) == []


def test_the_example_finds_a_cause_that_is_no_error_past_a_louder_burst():
    folder = ROOT / "examples/incident"
    result = llmbox.run((folder / "find.js").read_text(), mounts=[folder / "logs"])
    began, cause, _, effect = result.stdout.splitlines()[:4]
    assert (began, result.stderr) == ("It began at 2026-03-02T14:04:13.000Z.", "")
    assert ("db.pool.size is 2" in cause, "in pay-2" in effect) == (True, True)


def test_a_rotation_is_no_other_place_than_its_log():
    entries = [
        (at, level, text, {"trace_id": fields["trace_id"]})
        for at, level, text, fields in requests()
    ]
    for name in ("gateway", "ledger"):
        own = [each for each in entries if each[2].startswith(name)]
        write([each for each in own if each[0] < ONSET], name=f"{name}.log.1.gz")
        write([each for each in own if each[0] >= ONSET], name=f"{name}.log")
        Path(f"{name}.log.1.gz").write_bytes(gzip.compress(Path(f"{name}.log.1.gz").read_bytes()))
    assert compare(source="*.log*") == []


def test_new_entries_name_the_one_client_that_they_are_all_from():
    def denied(at, route):
        fields = {"route": route, "host": f"web{at % 5}", "tenant": "t7", "version": "2.4.0"}
        return at, "warn", f"denied {route[1:]}", fields

    write([*traffic(), *(denied(ONSET + 20 * n, ["/cart", "/pay"][n % 2]) for n in range(60))])
    [finding] = value(f"fs.compare('a.log', {SINCE})", **HERE)
    assert (finding["where"]["tenant"], "tenant=t7" in finding["text"]) == ("t7", True)


def test_a_file_that_fell_silent_beside_others_but_not_files_that_follow_one_another():
    entries = [(at, "info", "job done", {}) for at in range(3600)]
    for host in range(4):
        own = [each for each in entries[host::4] if host != 2 or each[0] < ONSET]
        write(own, as_text, f"hosts/node{host}.log")
        write(entries[900 * host : 900 * (host + 1)], as_text, f"parts/part{host}.log")
    silent, parts = value("['hosts', 'parts'].map((x) => fs.compare(x).map((y) => y.text))", **HERE)
    assert ("node2.log has vanished" in silent[0], parts) == (True, [])


def test_the_onset_of_a_step_that_only_became_slow():
    write(requests(slow="stock"))
    assert value("fs.compare('a.log')", **HERE)[0]["where"] == {"service": "stock"}


def test_a_slow_route_that_is_named_only_in_the_message():
    def slow(fields, _):
        fields["ms"] *= 5 if fields["route"] == "/search" else 1

    write(
        traffic(slow),
        lambda time, *rest: f"{time} INFO GET {rest[2]['route']} took {rest[2]['ms']}ms",
    )
    assert "for /search: median" in value(f"fs.compare('a.log', {SINCE})", **HERE)[0]["text"]
