"""A log is a table, made by the parser that fs.logs uses."""

import gzip
import json
from pathlib import Path

import pytest
from driving import failure, printed, tree, value

import llmbox
from llmbox.sql.queries import Query

HERE = {"mounts": ["."]}
ACCESS = "".join(
    f'192.0.2.{n % 2} - - [02/Mar/2026:10:0{n}:00 +0000] "GET /{url} HTTP/1.1" {status} 157 "-" "curl"\n'
    for n, (url, status) in enumerate([("cart", 200), ("cart", 502), ("pay", 500), ("cart", 503)])
)
APP = (
    "2026-03-02T10:00:00Z INFO paid order=1 ms=5\n"
    "2026-03-02T10:01:00Z ERROR failed order=2 ms=900\n\tat a.B(B.java:1)\n"
    "2026-03-02T10:02:00Z ERROR failed order=3 ms=1100\n"
)


def rows(query):
    return [[*row.values()] for row in value(f"fs.sql({query!r})", **HERE)]


def test_a_level_matches_as_the_log_spells_it():
    tree({"app.log": APP})
    query = "select level, count(*) from 'app.log' where level in ('ERROR', 'Fatal') group by 1"
    assert rows(query) == [["error", 2]]


def test_a_logs_fields_are_typed_columns_that_join_with_any_table():
    tree({"access.log": ACCESS, "owners.csv": "url,team\n/cart,red\n/pay,blue\n"})
    query = "select team, count(*) from 'access.log' join 'owners.csv' using (url) where status >= 500 group by 1 order by 1"
    assert rows(query) == [["blue", 1], ["red", 2]]


def test_the_columns_are_those_of_the_entries():
    tree({"app.log": APP})
    names = "time, level, message, text, path, line, pattern"
    entries = value(f"fs.logs('app.log').map(({{{names}}}) => [{names}]).toArray()", **HERE)
    expected = [[time.replace(".000", ""), *rest] for time, *rest in entries]
    assert rows(f"select {names} from 'app.log'") == expected


def test_the_table_function_takes_rotations_and_options():
    tree({"app.log": APP, "app.log.1.gz": gzip.compress(APP.replace("T10", "T09").encode())})
    query = "select count(*), avg(ms) from logs('app.log*', level = 'error', since = '2026-03-02T09:02Z')"
    assert rows(query) == [[3, (1100 + 900 + 1100) / 3]]
    assert "levle" in failure("fs.sql(\"from logs('app.log', levle = 'error')\")", **HERE)


def test_piped_logs_are_a_table():
    script = "stdin.sql('select sum(bytes) as n from stdin where status >= 500')[0].n"
    assert printed(script, stdin=ACCESS) == "471"


@pytest.mark.slow
def test_a_second_query_sees_what_was_added_to_the_log():
    tree({"app.log": APP * 20_000})
    count = "fs.sql(\"select count(*) as n from 'app.log' where level = 'error'\")[0].n"
    with llmbox.Session(history=False, **HERE) as session:
        assert [session.run(count).stdout for _ in range(2)] == ["40000\n"] * 2
        with Path("app.log").open("a") as file:
            file.write(APP)
        assert session.run(count).stdout == "40002\n"


@pytest.mark.slow
def test_the_first_rows_alone_have_the_columns_and_types_of_the_whole_log():
    lines = [
        f"2026-03-02T10:00:00Z INFO user u{n} paid ms={n} code={n} on=2026-01-01\n"
        for n in range(3000)
    ]
    lines[2500] = "2026-03-02T10:00:00Z INFO user u paid ms=1.5 code=007 on=2026-02-31 rare=1\n"
    tree({"app.log": "".join(lines)})
    queries = [
        "from @ limit 2",
        "from @ where true limit 2",
        "describe from @",
        "with t as (describe from @) from t",
    ]
    queries = [each.replace("@", "'app.log'") for each in queries]
    first, whole, described, types = value(f"{queries}.map((each) => fs.sql(each))", **HERE)
    assert (first, described) == (whole, types)
    assert (first[1]["code"], first[1]["on"], first[1]["rare"]) == ("1", "2026-01-01", None)
    assert rows("select count(*) from 'app.log' limit 1") == [[3000]]
    assert rows("select line from 'app.log' limit 1 offset 2000") == [[2001]]
    assert rows("select line from 'app.log' order by line desc limit 1") == [[3000]]


def varied_log():
    levels, users = ["INFO", "WARN", "INFO", "ERROR"], ["ann", "Bob", "İris", "x.y"]
    lines = [
        f"2026-03-02T10:{n // 60:02}:{n % 60:02}Z {levels[n % 4]} paid 50% to user={users[n % 7 % 4]}"
        f" ms={n} code={n % 9} sum=1,{n % 1000:03}.5\n"
        for n in range(1500)
    ]
    lines[1200] = "2026-03-02T10:20:00Z INFO Timed out ms=1.5 code=007 early=1\n"
    lines[1303] = "2026-03-02T10:21:43Z ERROR timed_out late=2 USER=zed\n"
    return "".join(lines)


NARROWED = [
    "level = 'ERROR'",
    "upper(t.level) in ('WARN', 'ERROR') and ms >= 1400",
    "time between '2026-03-02 10:19:59' and timestamp '2026-03-02 10:25' - interval 4 minute",
    "'2026-03-02 12:24:00+02' < time",
    "message ilike '%timed_out%'",
    "contains(text, '50% to user=Bob')",
    "lower(\"user\") = 'iris'",
    "\"user\" in ('x.y', 'zed')",
    "ms < 2 and ms > 1.2",
    "sum > 1400",
]
WHOLE = [
    "level = 'warn' or early = 1",
    "level is null",
    "code = '007'",
    "user_2 = 'zed'",
    "line > 9",
]


@pytest.mark.parametrize("condition", NARROWED + WHOLE)
def test_a_where_that_narrows_the_table_gives_what_the_whole_table_would(condition):
    tree({"app.log": varied_log()})
    queries = [f"from {each} t where {condition}" for each in ("'app.log'", "(from 'app.log')")]
    assert [bool(Query(each).demands) for each in queries] == [condition in NARROWED, False]
    script = f"{queries}.map((each) => fs.sql(each).map(Object.entries))"
    narrowed, whole = value(script, **HERE)
    assert narrowed == whole
    assert whole or condition == "level is null"


@pytest.mark.slow
def test_a_narrowed_table_is_kept_only_for_the_same_demands():
    tree({"app.log": APP * 10_000})
    counts = "['level = \\'info\\'', 'ms > 1000', 'true', 'ms > 5'].map((each) => fs.sql(`from app.log where ${each}`).length)"
    assert value(counts, **HERE) == [10_000, 10_000, 30_000, 20_000]


@pytest.mark.parametrize(
    "levels", [("INFO", "ERROR"), (30, 50), ("info", "err"), ("info", "error")]
)
def test_a_json_log_finds_a_level_however_it_is_written(levels):
    lines = (json.dumps({"time": "2026-03-02T10:00:00Z", "level": each}) for each in levels)
    tree({"app.log": "\n".join(lines)})
    queries = (f"select count(*) from 'app.log' where level = '{x}'" for x in ("error", "ERROR"))
    assert [*map(rows, queries)] == [[[1]]] * 2


def test_a_json_log_can_still_be_asked_in_its_own_terms():
    lines = (json.dumps({"level": x, "path": f"/{x}"}) for x in ("WARNING", "ERROR", "CRITICAL"))
    tree({"app.log": "\n".join(lines)})
    assert rows("select path from 'app.log' where level = 'error'") == [["/ERROR"]]
    assert rows("select count(*) from 'app.log' where level in ('ERROR', 'CRITICAL')") == [[2]]


def test_a_field_with_the_name_of_an_entrys_column_is_kept_under_another():
    tree({"app.log": "2026-03-02T10:00:00Z INFO served path=/cart\n"})
    assert rows("select path_2, line from 'app.log'") == [["/cart", 1]]
    asked = llmbox.run("fs.sql(`from 'app.log' where path = '/cart'`)", **HERE)
    assert "the log's field path is path_2" in asked.stderr
