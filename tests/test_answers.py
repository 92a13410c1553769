"""The benchmark of answers."""

import csv
import gzip
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import held_out
import pytest
from driving import ROOT, block, tree, value
from grading import is_right
from tasks import write_tasks


def measure(*arguments):
    command = [sys.executable, ROOT / "benchmarks/answers.py", "--provider", "gemini", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("reference", "kind", "right", "wrong"),
    [
        ("1510", "number", ["It is **1,510**.", "1510.00", "$1510"], ["15100", "-1510", "1510.5"]),
        (
            "12",
            "number",
            ["12 of 40"],
            ["at 12:30", "2026-12-01", "10.0.0.12", "log12", "12 " * 400],
        ),
        ("10.0.0.1", "text", ["It is `10.0.0.1`."], ["10.0.0.12", "110.0.0.1"]),
        ("2026-03", "text", ["2026-03, by far"], ["2026-03-02"]),
        ("a=1, b=2", "list", ["- a=1\n- b=2"], ["b=2, a=1", "a=1", "a=1, b=23"]),
    ],
)
def test_grading(reference, kind, right, wrong):
    assert [each for each in right + wrong if is_right(each, reference, kind)] == right


@pytest.mark.slow
def test_it_reports_each_task_and_the_totals_and_a_failure_is_only_a_wrong_answer(llm):
    task = {"prompt": "how long?", "answer": "3", "kind": "number", "level": "easy"}
    tasks = "".join(json.dumps({"id": name, **task}) + "\n" for name in "abc")
    tree({"set/tasks.jsonl": tasks, "set/data/a.txt": "abc"})
    llm(block("fs.read('a.txt').length"), "It is 3.", "It is 4.", 400)
    done = measure("set/tasks.jsonl", "--transcripts", "out.jsonl")
    assert "1 of 3 right · 0.3 rounds" in done.stdout
    assert "33 tokens in, 21 out" in done.stdout
    first, *rest = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert (first["rounds"][0]["output"], [each["right"] for each in rest]) == ("3\n", [False] * 2)


def test_a_malformed_task_is_named_before_anything_is_asked():
    tree({"tasks.jsonl": '\n{"id": 1, "prompt": "?", "kind": "number", "answer": "many"}'})
    assert "line 2" in measure("tasks.jsonl").stderr


def test_the_generated_answers_are_what_scripts_find_in_the_files(tmp_path):
    answers = [
        json.loads(line)["answer"] for line in write_tasks(tmp_path).read_text().splitlines()
    ]
    script = """(() => {
        const tally = (items, key, weight = () => 1) => Object.entries(Object.groupBy(items, key))
          .map(([name, group]) => [name, group.reduce((sum, each) => sum + weight(each), 0)]);
        const top = (...given) => tally(...given).sort((a, b) => b[1] - a[1])[0][0];
        const sum = (items, weight) => tally(items, () => 0, weight)[0][1];
        const words = (source, match) => fs.lines(source, { match }).map((e) => e.split(" "));
        const [orders, all] = ["orders.csv", "sensors.json"].map((e) => fs.rows(e).toArray());
        const attic = all.filter((e) => e.room === "attic" && e.celsius !== null);
        return [
          sum(words("app.log", "WARN")),
          words("app.log", "password").next().value.at(-1).slice(5),
          top(words("app.log", "declined"), (e) => e.at(-1).slice(5)),
          tally(words("app.log", "ERROR"), (e) => `${e[1].slice(0, 2)}=`)
            .map((e) => e.join("")).join(", "),
          sum(words("web/access.log"), (e) => e[8] === "500"),
          sum(words("web/access.log"), (e) => +e[9]),
          top(words("web/*"), (e) => e[0]),
          sum(orders, (e) => +e.amount),
          sum(orders, (e) => e.status === "refunded"),
          top(orders, (e) => e.date.slice(0, 7), (e) => +e.amount),
          Math.max(...all.map((e) => e.celsius)),
          (sum(attic, (e) => e.celsius) / attic.length).toFixed(1),
        ].map(String);
    })()"""
    assert value(script, mounts=["data"]) == answers


def test_the_held_out_set_is_the_same_each_time_and_its_answers_are_in_the_files(tmp_path):
    def contents(folder):
        return {e.relative_to(folder): e.read_bytes() for e in folder.rglob("*") if e.is_file()}

    file = held_out.write_tasks(tmp_path / "a")
    subprocess.run([sys.executable, held_out.__file__, tmp_path / "b"], check=True)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    tasks = [json.loads(line) for line in file.read_text().splitlines()]
    assert [e["id"] for e in tasks] == [f"held-{n:02}" for n in range(1, 13)]
    levels = ("plain", "incident", "messy", "join")
    assert [e["level"] for e in tasks] == [level for level in levels for _ in range(3)]
    for task in tasks:
        assert is_right(f"It is {task['answer']}.", task["answer"], task["kind"])
        assert task["answer"] not in task["prompt"]

    data = file.parent / "data"
    gateway = gzip.decompress((data / "tickets/gateway.log.1.gz").read_bytes()).decode()
    gateway += (data / "tickets/gateway.log").read_text()
    booking = [
        e.split() for log in data.glob("tickets/booking.*") for e in log.read_text().splitlines()
    ]
    late = {e[-1] for e in booking if "timed" in e}
    stock = list(
        csv.reader((data / "stocktake.csv").read_text("utf-8-sig").splitlines(), delimiter=";")
    )
    posts = json.loads((data / "posts.json").read_text())["results"]
    with closing(sqlite3.connect(data / "fleet.db")) as db:
        bills = db.execute(
            "SELECT sum(cost) FROM repairs JOIN vans ON id = van_id WHERE day >= '2026-01-01' GROUP BY depot"
        ).fetchall()
    found = {
        1: (data / "mail.log").read_text().count("status=deferred"),
        5: gateway.count("status=504"),
        6: len({e[-1] for e in booking if e[-2] in late}),
        7: sum(int(n) for _, depot, n in stock[3:] if depot == "Linz" and n != "n/a"),
        9: max(posts, key=lambda e: e["metrics"]["shares"])["id"],
        12: max(bills)[0],
    }
    assert {n: tasks[n - 1]["answer"] for n in found} == {n: str(e) for n, e in found.items()}


@pytest.mark.slow
def test_the_held_out_set_is_asked_by_a_flag_in_place_of_a_file(llm):
    llm("I cannot tell.")
    assert "held-04  incident" in measure("--held-out", "--only", "held-04").stdout
    assert "not allowed with" in measure("tasks.jsonl", "--held-out").stderr
