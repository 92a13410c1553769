"""fs.logs gives every line once, in time order, and skips only what it may."""

import gzip
import random
import tarfile
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from driving import outcomes, tree, value

import llmbox

HERE = {"mounts": ["."]}
START = datetime(2026, 3, 2)
STAMPS = [
    "%Y-%m-%dT%H:%M:%SZ INFO m",
    "%b %d %H:%M:%S web app[1]: m",
    '{"time": "%FT%TZ"}',
    "no time",
]
OTHERS = ["", "\tat a.B(B.java:1)", "plain é", "{", "\0\0x", "2026", "x" * 70_000, '{"cut": ']


def stamp(seconds, form=STAMPS[0]):
    return (START + timedelta(seconds=seconds)).strftime(form)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_every_line_is_in_exactly_one_entry_and_entries_are_in_order(seed):
    chance, files = random.Random(seed), {}
    for number in range(12):
        form, start = chance.choice(STAMPS), chance.randrange(5000)
        timed = (
            stamp(start + at + chance.randrange(200), form)
            for at in range(chance.choice([0, 1, 30, 3000]))
        )
        files[f"{number}.log"] = lines = [
            chance.choices(OTHERS, [9] * 6 + [0.1, 9])[0] if chance.random() < 0.2 else each
            for each in timed
        ]
        ending = chance.choice(["\n", "\r\n"])
        data = "".join(line + ending for line in lines).encode()
        lines[:1] = [each.lstrip("\0") for each in lines[:1]]  # as copytruncate leaves them
        tree({f"{number}.log": gzip.compress(data) if number % 3 == 0 else data})
    found = value(
        "fs.logs('*.log', {year: 2026}).map(e => [e.path, e.line, e.text, e.time]).toArray()",
        **HERE,
    )
    rebuilt = {name: [] for name in files}
    for path, line, text, _ in sorted(found, key=lambda each: each[:2]):
        lines = rebuilt[Path(path).name]
        assert line == len(lines) + 1
        lines += text.split("\n")
    assert rebuilt == files
    times = [time for *_, time in found if time]
    assert len(times) > 20
    assert times == sorted(times)


LAYERS = [
    "{}",
    "api-1  | {}",
    "db-1   | {}",
    "[pod/api-7cf-a/api] {}",
    "2026-03-02T10:00:00.100000000Z {}",
    "2026-03-02T10:00:00.100000000Z stdout F {}",
    "2026-03-02T10:00:00.100000000Z stdout P {}",
    "2026-03-02T10:00:00.100000000Z stderr F {}",
    "Mar  2 10:00:00 web app[1]: {}",
    "\x1b[31m{}\x1b[0m",
]
INSIDES = [
    "2026-03-02 10:00:00,511 ERROR failed {}",
    "2026-03-02 10:00:00.418 UTC [64] STATEMENT:  select {}",
    '192.0.2.1 - - [02/Mar/2026:10:00:05 +0000] "GET /{} HTTP/1.1" 502 157',
    '{{"level": "info", "msg": "{}"}}',
    '{{"cut": "{}',
    "Traceback (most recent call last): {}",
    "\tat a.B(B.java:1) {}",
    "fail: Shop.Cart[1] {}",
    "plain {}",
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_in_any_mix_of_layers_every_line_is_in_exactly_one_entry(seed):
    """Lines are cut, and have long runs of what makes a careless pattern backtrack."""
    chance, marks = random.Random(seed), {}
    for name in (f"{number}.log" for number in range(40)):
        layers, insides = (chance.sample(each, chance.randint(1, 3)) for each in (LAYERS, INSIDES))
        marks[name], lines = [f"mark{at}x" for at in range(chance.choice([2, 40, 300]))], []
        for mark in marks[name]:
            run = (
                chance.choice([" ", '"', "[", "a=", "1:", "\\", "a."])
                * 4000
                * (chance.random() < 0.01)
            )
            line = chance.choice(layers).format(chance.choice(insides).format(mark + run))
            lines.append(
                line[chance.randrange(line.index("mark") + 1) :] if chance.random() < 0.03 else line
            )
        tree({name: "\n".join(lines)})
    read = r"fs.logs(name).flatMap(e => ({...e.fields}, e.text.match(/mark\d+x/g) ?? [])).toArray()"
    found = value(f"{[*marks]}.map(name => {read})", timeout=60, max_memory=200, **HERE)
    assert dict(zip(marks, map(sorted, found), strict=True)) == {
        name: sorted(each) for name, each in marks.items()
    }


def test_disorder_past_the_window_is_said_and_nothing_is_lost():
    tree({"a.log": "\n".join(map(stamp, [*range(20_000), 5, 20_000]))})
    result = llmbox.run("fs.logs('a.log').reduce(n => n + 1, 0)", **HERE)
    assert (result.stdout, "1 entry, such as a.log:20001, came over 5" in result.stderr) == (
        "20002\n",
        True,
    )


def test_more_files_than_can_be_open_and_members_of_an_archive_are_merged():
    tree({f"pods/{n}.log": f"{stamp(n)}\n{stamp(1000 + n)}\n" for n in range(230)})
    with tarfile.open("all.tar.gz", "w:gz") as archive:
        for n in (1, 2):
            archive.add(f"pods/{n}.log")
    seconds = "fs.logs('%s').map(e => (e.time - Date.UTC(2026, 2, 2)) / 1000).toArray()"
    expected = [[*range(230), *range(1000, 1230)], [1, 2, 1001, 1002]]
    assert outcomes(seconds % "pods", seconds % "all.tar.gz", **HERE) == expected


@pytest.mark.parametrize(("form", "ending"), [(STAMPS[0], "\r\n"), (STAMPS[1], "\n")])
def test_a_window_of_a_large_log_has_true_line_numbers(form, ending):
    seconds = [each * 30 - 70 * 86_400 for each in range(60_000)]  # through the year's end
    seconds[50_000], seconds[50_008] = seconds[50_008], seconds[50_000]
    tree({"a.log": "".join(f"{stamp(each, form)}\r\tat {'x' * 99}{ending}" for each in seconds)})
    since, until = (stamp(seconds[at], "%FT%TZ") for at in (49_998, 50_002))
    script = f"fs.logs('a.log', {{year: 2025, since: '{since}', until: '{until}'}}).map(e => e.line).toArray()"
    result = llmbox.run(script, **HERE)
    assert (
        result.stdout
        == f"[ {', '.join(str(2 * at + 1) for at in (49_998, 49_999, 50_008, 50_001))} ]\n"
    )


@pytest.mark.slow
@pytest.mark.parametrize("form", ["{} {} é {}", '{{"time":"{}","level":"{}","msg":"é {}"}}'])
def test_a_level_chooses_the_same_entries_of_a_large_log_as_a_test_of_each(form):
    dice, levels = random.Random(1), ["INFO"] * 20 + ["DEBUG", "WARN", "ERROR", "INFOS"]
    lines = (
        form.format(stamp(at, "%FT%TZ"), dice.choice(levels), "x" * dice.randrange(200))
        + "\n\tat Cart.add(Cart.java:1)" * (dice.random() < 0.02)
        for at in range(90_000)
    )
    tree({"a.log": "\n".join(lines)})
    script = """const seen = (all) => all.map((e) => `${e.line} ${e.text}`).toArray();
        const fast = seen(fs.logs('a.log', {level: 'error'}));
        const slow = seen(fs.logs('a.log').filter((e) => e.level === 'error'));
        [fast.length > 3000, fast.join() === slow.join()]"""
    assert llmbox.run(script, **HERE).stdout == "[ true, true ]\n"


def test_a_large_log_that_is_not_in_order_is_read_in_full():
    half = "".join(f"{stamp(each)} {'x' * 99}\n" for each in range(25_000))
    tree({"a.log": half * 2})
    options = f"{{since: '{stamp(9000)[:20]}', until: '{stamp(9001)[:20]}'}}"
    assert value(f"fs.logs('a.log', {options}).map(e => e.line).toArray()", **HERE) == [
        9001,
        34_001,
    ]


def test_options_choose_entries_and_bad_ones_are_errors():
    tree({"a.log": "2026-03-02 10:00:00 WARN a\n\tat deep\n2026-03-02 11:00:00 FATAL b\n"})
    lines = "fs.logs('a.log', %s).map(e => e.line).toArray()"
    options = [
        "{level: 'warning'}",
        "{level: 'error'}",
        "{match: /deep/}",
        "{until: '2026-03-02 11:00', zone: 'Asia/Tokyo'}",
    ]
    options += ["{since: new Date('2026-03-02T11:00Z')}", "{since: '14:05'}", "{level: 'loud'}"]
    assert outcomes(*(lines % each for each in options), **HERE) == [
        [1, 3],
        [3],
        [1],
        [1],
        [3],
        *["ERR_INVALID_ARG_VALUE"] * 2,
    ]


def test_stdin_has_logs_too():
    found = value(
        "stdin.logs().map(e => [e.path, e.line]).toArray()", stdin=f"{stamp(2)}\n{stamp(1)}"
    )
    assert found == [["stdin", 2], ["stdin", 1]]


def test_a_rotation_during_the_read_loses_nothing():
    part = lambda start: "".join(f"{stamp(start + at)}\n" for at in range(20_000))  # noqa: E731
    tree({"app.log.1": part(0), "app.log": part(30_000)})

    def rotate():
        """Does what logrotate does."""
        Path("app.log.1").rename("app.log.2")
        Path("app.log").rename("app.log.1")
        tree({"app.log": ""})

    script = "let n = 0; for (const e of fs.logs('app.log*')) if (++n === 1) host.rotate(); n"
    assert llmbox.run(script, functions={"rotate": rotate}, **HERE).output == "40000\n"
