"""fs.patterns, on made-up logs."""

import random
import string

from driving import printed, tree, value

import llmbox

HERE = {"mounts": ["."]}
NAMES = ["ann", "bob", "cyd", "dee", "eve", "user7"]


def log(*hours):
    lines = (
        f"2026-03-02T{10 + at}:00:00Z {each}\n" for at, hour in enumerate(hours) for each in hour
    )
    tree({"a.log": "".join(lines)})


def patterns(options="{}", keep="[p.pattern, p.count]"):
    return value(f"fs.patterns('a.log', {options}).map(p => {keep})", **HERE)


def test_values_are_masked_unless_they_never_vary():
    sent = [
        "INFO sent 5 bytes to 10.0.0.1:443 in 3 ms",
        "INFO sent 9000 bytes (8.8 KB) to a.b.example:443 in <1 sec",
    ]
    log(
        [
            *sent * 4,
            *(f"WARN no session for user {each} on eth0" for each in NAMES),
            "ERROR read /a/b.txt",
            "ERROR read /c",
        ]
    )
    assert patterns() == [
        ["sent <*> to <*> in <*>", 8],
        ["no session for user <*> on eth0", 6],
        ["read <*>", 2],
    ]


def test_outcomes_exceptions_and_levels_stay_apart():
    ends = ["refused", "accepted", "closed", "reset", "lost"]
    thrown = [f"ERROR job 1 threw java.lang.{each}Exception today" for each in ("A", "B", "C", "D")]
    log(
        [
            *(f"INFO the connection was {each}" for each in ends),
            *thrown,
            "WARN the connection was lost",
        ]
    )
    assert [count for _, count in patterns()] == [1] * 10


def test_two_words_that_vary_together_are_values():
    chance = random.Random(1)
    word = lambda: "".join(chance.choices("bcdfghjklm", k=6))  # noqa: E731
    log([f"INFO moved player {word()} into room {word()}" for _ in range(50)])
    assert patterns() == [["moved player <*> into room <*>", 50]]


def test_with_a_baseline_the_surest_change_comes_first():
    calm = ["INFO tick 1"] * 50 + ["WARN slow 1"] * 2 + ["INFO backup done"]
    log(calm, ["INFO tick 2"] * 55 + ["WARN slow 2"] * 30 + ["ERROR pool is empty"])
    expected = [
        ["slow <*>", 30, 2, 109],
        ["pool is empty", 1, 0, 139],
        ["tick <*>", 55, 50, 54],
        ["backup done", 0, 1, 53],
    ]
    keep, noon = "[p.pattern, p.count, p.before, p.first.line]", "'2026-03-02T11:00Z'"
    assert patterns(f"{{baseline: {{until: {noon}}}}}", keep) == expected
    assert (
        patterns(f"{{since: {noon}, baseline: {{since: '2026-03-02', until: {noon}}}}}", keep)
        == expected
    )
    assert "no entry is in the baseline" in printed(
        "fs.patterns('a.log', {baseline: {until: '2020-01-01'}})", **HERE
    )


def test_printed_each_is_one_line_that_can_be_cited():
    log(["INFO a 1", "INFO a 2", "ERROR b"])
    path = value("fs.logs('a.log').next().value.path", **HERE)
    assert printed("fs.patterns('a.log')", **HERE).splitlines() == [
        "[",
        f"  2× info: a <*> | first 2026-03-02T10:00:00Z {path}:1,",
        f"  1× error: b | first 2026-03-02T10:00:00Z {path}:3",
        "]",
    ]


def test_printed_a_long_list_keeps_its_rare_errors():
    chance = random.Random(3)
    words = lambda: " ".join("".join(chance.choices("bcdfghjklm", k=6)) for _ in range(3))  # noqa: E731
    log([f"INFO {words()}" for _ in range(150)] * 2 + ["ERROR disk is full"])
    shown = printed("fs.patterns('a.log')", **HERE)
    assert ("disk is full" in shown, "more, of which 0 are errors" in shown) == (True, True)


def test_an_entry_has_the_pattern_that_it_is_counted_under():
    log([f"WARN no session for user {each}" for each in NAMES])
    assert set(value("fs.logs('a.log').map(e => e.pattern).toArray()", **HERE)) == {
        "no session for user <*>"
    }


def test_endless_distinct_messages_are_merged_and_that_is_said():
    chance = random.Random(2)
    noise = (
        " ".join("".join(chance.choices(string.ascii_lowercase, k=5)) for _ in range(4))
        for _ in range(25_000)
    )
    log([line for each in noise for line in (f"INFO {each}", "WARN the usual thing")])
    script = "const all = fs.patterns('a.log'); [all.length <= 5000, all.reduce((n, p) => n + p.count, 0), all[0].pattern]"
    result = llmbox.run(script, max_memory=250, **HERE)
    assert (result.stdout, "rarest were merged" in result.stderr) == (
        "[ true, 50000, 'the usual thing' ]\n",
        True,
    )


def test_versions_of_a_route_and_codes_of_errors_stay_apart():
    request = '192.0.2.1 - - [02/Mar/2026:10:00:00 +0000] "GET /api/v{}/orders/{} HTTP/1.1" 200 1\n'
    codes = (f"2026-03-02T10:00:00Z ERROR ORA-0006{n} raised in the batch\n" for n in range(5))
    tree(
        {"a.log": "".join(request.format(1 + n % 2, n) for n in range(6)), "b.log": "".join(codes)}
    )
    script = "['a.log', 'b.log'].map((each) => fs.patterns(each).length)"
    assert value(script, mounts=["."]) == [2, 5]
