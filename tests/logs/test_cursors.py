"""A cursor gives each line once, however the log is rotated."""

import gzip
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from driving import failure, tree

import llmbox

LINES = "for (const line of fs.lines('app.log*', {cursor: 'c'})) { console.log(line); %s }"
LOGS = "for (const e of fs.logs('app.log*', {cursor: 'c'})) { console.log(e.text); %s }"
LOG = Path("logs/app.log")


@pytest.fixture
def news():
    tree({LOG: ""})
    with llmbox.Session(mounts=["logs"], state="state.json", history=False) as session:

        def run(script=LINES, then="", warning=None):
            result = session.run(f"let n = 0; {script % then}")
            assert warning in result.stderr if warning else "rotated" not in result.stderr
            return result.stdout.splitlines()

        yield run


def append(text):
    with LOG.open("a") as file:
        file.write(text)


def test_half_a_line_waits_and_a_failed_script_advances_nothing(news):
    append("a\nb")
    assert news() == ["a"]
    append("c\nd\n")
    with pytest.raises(llmbox.ScriptError, match=r"^Uncaught 1"):
        news(then="if (line === 'd') throw 1")
    assert [news(), news()] == [["bc", "d"], []]


@pytest.mark.parametrize("stop", ["break", "process.exit(0)"])
def test_a_loop_that_stops_early_advances_only_so_far(news, stop):
    append("".join(f"{n} {'x' * 99}\r\n" for n in range(3000)))
    taken = [news(then=f"if (++n === {count}) {stop}") for count in (1, 2000, 5000)]
    assert [len(each) for each in taken] == [1, 2000, 999]
    assert [int(line.split()[0]) for each in taken for line in each] == [*range(3000)]


@pytest.mark.parametrize(
    "how",
    ["create", "copytruncate", "create\ndelaycompress", "copytruncate\ndateext\ndateformat -%s"],
)
def test_real_logrotate(news, how):
    if not (shutil.which("logrotate") or os.environ.get("CI")):
        pytest.skip("needs logrotate")
    tree({"conf": f"{LOG.resolve()} {{\nrotate 9\ncompress\n{how}\n}}"})
    seen, rotations = [], 1 if "dateext" in how else 3
    for turn in range(rotations):
        append(f"{turn} before\n")
        seen += news()
        append(f"{turn} unseen\n")
        subprocess.run(["logrotate", "--force", "--state", "status", "conf"], check=True)
        append(f"{turn} after\n")
    expected = [
        f"{turn} {each}" for turn in range(rotations) for each in ("before", "unseen", "after")
    ]
    assert (seen + news(), news(), len([*LOG.parent.iterdir()])) == (expected, [], rotations + 1)


def rotate(how):
    for old in sorted(LOG.parent.glob("app.log.*"), key=lambda each: -int(each.suffixes[1][1:])):
        old.rename(
            LOG.with_name(f"app.log.{int(old.suffixes[1][1:]) + 1}{''.join(old.suffixes[2:])}")
        )
    (shutil.copy if how == "copy" else os.rename)(LOG, f"{LOG}.1")
    LOG.write_bytes(b"")


def compress():
    for old in (each for each in LOG.parent.glob("app.log.*") if each.suffix != ".gz"):
        Path(f"{old}.gz").write_bytes(gzip.compress(old.read_bytes()))
        old.unlink()


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "script"), [(1, LINES), (2, LINES), (3, LOGS)])
def test_any_series_of_appends_and_rotations(news, seed, script):
    chance, written, seen, half = random.Random(seed), [], [], ""
    for _ in range(70):
        action = chance.choice(
            ["append", "append", "half", "move", "copy", "compress", "run", "some"]
        )
        if action in ("run", "some"):
            seen += news(
                script, f"if (++n === {chance.randint(1, 5) if action == 'some' else 0}) break"
            )
            continue
        append(half)
        half = ""
        if action in ("append", "half"):
            count = chance.choice([1, 3, 200])
            lines = [f"2026-03-02T10:00:00Z INFO é {len(written) + n}" for n in range(count)]
            text, written = "".join(f"{each}\n" for each in lines), written + lines
            text, half = (text[:-9], text[-9:]) if action == "half" else (text, "")
            append(text)
        else:
            compress() if action == "compress" else rotate(action)
    append(half)
    assert seen + news(script) == written


def test_files_with_the_same_lines_are_told_apart(news):
    for turn in range(3):
        append("ok\n" * 2)
        assert news() == ["ok"] * 2, turn
        rotate("move")
        compress()


def test_a_copy_that_is_seen_before_the_truncation_is_not_read_twice(news):
    append("a\n")
    assert news() == ["a"]
    append("b\n")
    shutil.copy(LOG, f"{LOG}.1")
    assert news() == ["b"]
    LOG.write_text("c\n")
    assert news() == ["c"]


def test_lines_that_were_rotated_away_unseen_are_said_once(news):
    append("a\n")
    news()
    LOG.write_text("a new and longer start\n")
    assert news(warning="app.log was rotated or truncated after line 1") == [
        "a new and longer start"
    ]
    assert news() == []


def test_entries_keep_their_line_numbers_and_nothing_new_reads_nothing():
    entry = "2026-03-02T10:00:00Z ERROR a\n\tat b\n"
    tree({LOG: entry * 5000})
    script, options = (
        "fs.logs('app.log', {cursor: 'c'}).map(e => e.line).toArray().at(-1)",
        {"mounts": ["logs"], "state": "s"},
    )
    results = [llmbox.run(script, **options) for _ in range(2)]
    append(entry)
    results.append(llmbox.run(script, **options))
    assert [each.output for each in results] == ["9999\n", "", "10001\n"]
    assert [each.receipt.totals.bytes_read < 100_000 for each in results] == [False, True, True]


def test_what_a_cursor_cannot_do_is_said():
    tree({LOG: "a\n", "logs/wide.log": "a\n".encode("utf-16")})
    assert "Add --state FILE" in failure(LINES % "", mounts=["logs"])
    script = "[...fs.lines('wide.log', {cursor: 'c'})]"
    assert "UTF-16" in failure(script, mounts=["logs"], state="state.json")


@pytest.mark.parametrize("script", [LINES, LOGS])
def test_a_cursor_on_one_name_finishes_the_file_that_was_rotated_away(news, script):
    script = script.replace("app.log*", "app.log")
    append("a\n")
    assert news(script) == ["a"]
    append("b\n")
    LOG.rename("logs/app.log.1")
    append("c\n")
    assert [news(script), news(script)] == [["b", "c"], []]


def test_entries_after_until_are_left_for_the_next_run(news):
    LOG.write_text("".join(f"2026-03-02T10:00:0{n}Z INFO {n}\n" for n in range(4)))
    early = LOGS.replace("cursor: 'c'", "cursor: 'c', until: '2026-03-02T10:00:02Z'")
    assert [[line[-1] for line in news(each)] for each in (early, LOGS)] == [["0", "1"], ["2", "3"]]
