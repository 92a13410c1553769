"""fs.sql: what it reads, what it refuses, and what it gives."""

import gzip
import json
import os
import signal
import subprocess
import zipfile
from pathlib import Path

import duckdb
import psutil
import pytest
from driving import COMMAND, block, eventually, failure, outcomes, printed, started, tree, value
from packing import workbook

import llmbox

HERE = {"mounts": ["in"]}


def sql(query, *params):
    return f"fs.sql({json.dumps(query)}, {json.dumps(params)})"


def results(*queries, **options):
    return outcomes(*map(sql, queries), **HERE | options)


@pytest.fixture
def files(database):
    events = b'{"id": 1, "user": {"name": "ann"}}\n', b'{"id": 2, "tags": ["x"]}\n'
    tree({"a.csv": "id;code\n1;007\n2;010\n", ".env": "k,v\n1,2", "../out.csv": "a\n1"}, "in")
    tree({f"ev/{n}.ndjson.gz": gzip.compress(each) for n, each in enumerate(events)}, "in")
    tree({"in/b.xlsx": workbook(First=[["x"], [0]], Ledger=[["id", "paid"], [1, 2.5]])})
    duckdb.sql("copy (select 1 id, date '2026-03-02' as day) to 'in/c.parquet'")
    database(
        "in/shop.db", "create table items (id, name); insert into items values (1, 'pen')"
    ).close()
    with zipfile.ZipFile("in/all.zip", "w") as archive:
        for name in ("a.csv", "b.xlsx", "c.parquet", "shop.db"):
            archive.write(f"in/{name}", f"d/{name}")


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("folder", ["", "all.zip/d/"])
def test_one_query_joins_every_format(folder):
    query = f"""select a.code, e.user.name, paid, day, i.name as item from '{folder}a.csv'
        join 'ev/*.gz' e using (id) join '{folder}b.xlsx/Ledger' using (id)
        join '{folder}c.parquet' using (id) join '{folder}shop.db/items' i using (id)"""
    result = llmbox.run(f"JSON.stringify({sql(query)})", **HERE)
    row = {"code": "007", "name": "ann", "paid": 2.5, "day": "2026-03-02", "item": "pen"}
    assert (json.loads(result.stdout), result.stderr) == ([row], "")
    read = {os.path.basename(each.path) for each in result.receipt.read}
    named = {"all.zip"} if folder else {"a.csv", "b.xlsx", "c.parquet", "shop.db"}
    assert read == {"0.ndjson.gz", "1.ndjson.gz"} | named


@pytest.mark.usefixtures("files")
def test_rows_reads_parquet_sqlite_and_a_named_sheet():
    sources = ["c.parquet", "shop.db", "all.zip/d/shop.db/items", "b.xlsx/Ledger", "shop.db/nope"]
    pen = [{"id": 1, "name": "pen"}]
    expected = [[{"id": 1, "day": "2026-03-02"}], pen, pen, [{"id": "1", "paid": "2.5"}], "ENOENT"]
    assert outcomes(*(f"[...fs.rows('{each}')]" for each in sources), **HERE) == expected


@pytest.mark.usefixtures("files")
def test_a_table_can_be_named_in_each_of_duckdbs_ways():
    ways = ["a.csv", '"a.csv"', "read_csv('a.csv')", "read_csv_auto(['a.csv'], header = true)"]
    ways += ["read_csv('a.csv', delim = ';', sample_size = -1)", "(from 'a.csv') t"]
    ways += ["read_csv('a.csv', types = {'id': 'int'})", "read_json('ev/*')"]
    queries = [f"select sum(id) n from {each}" for each in ways]
    queries += ["with t as (from 'a.csv') select sum(id) n from t;  -- note"]
    queries += ["select (select sum(x) from 'a.csv' t(x, y)) n"]
    queries += ["select id + 2 n from sqlite_scan('shop.db', 'items')"]
    queries += ["select id + 2 n from read_parquet('*.parquet')"]
    queries += ["select id + 2 n from read_xlsx('b.xlsx', sheet = 'Ledger')"]
    assert results(*queries) == [[{"n": 3}]] * len(queries)


@pytest.mark.usefixtures("files")
def test_options_describe_and_pivot():
    named, bare, text, described, pivoted = results(
        "select filename from read_json('ev/*', filename = true)",
        "select column1 from read_csv('a.csv', header = false) limit 1",
        "select id from read_csv('a.csv', all_varchar = true) limit 1",
        "describe 'a.csv'",
        "pivot 'a.csv' on code in ('007') using sum(id)",
    )
    assert named == [{"filename": os.path.abspath(f"in/ev/{n}.ndjson.gz")} for n in (0, 1)]
    assert (bare, text, pivoted) == ([{"column1": "code"}], [{"id": "1"}], [{"007": 1}])
    assert [each["column_type"] for each in described] == ["BIGINT", "VARCHAR"]


@pytest.mark.usefixtures("files")
def test_a_query_adds_no_reach():
    refused = ["from '.env'", "from '../out.csv'", "from '/etc/passwd'", "from glob('*')"]
    refused += ["from 'http://127.0.0.1:1/a.csv'", "from read_csv('a' || '.csv')"]
    refused += [
        "from read_text('a.csv')",
        "from query('select 1')",
        "from read_csv(['a.csv', '.env'])",
    ]
    refused += ["copy (select 1) to 'in/x.csv'", "attach 'in/shop.db'", "install httpfs"]
    refused += ["load json", "set threads = 1", "select 1; select 2", "select (from '.env')"]
    script = f"""for (const query of {json.dumps(refused)})
        try {{ fs.sql(query) }} catch (e) {{ console.log(e.code) }}"""
    result = llmbox.run(script, mounts=["in:rw"])
    assert result.stdout.split() == ["EACCES"] * len(refused)
    assert len(result.receipt.denied) == len(refused)
    assert "no COPY, ATTACH" in failure(sql("load json"), **HERE)


def test_duckdbs_own_lock_holds_without_the_check_of_the_query():
    from llmbox.duck.database import MemoryBudget, connect
    from llmbox.errors import CallError

    tree({"a.csv": "a\n1"})
    for query in (
        "from 'a.csv'",
        "copy (select 1) to 'b.csv'",
        "set enable_external_access = true",
    ):
        with (
            pytest.raises(CallError, match=r"Permission|locked"),
            connect(MemoryBudget()) as connection,
        ):
            connection.execute(query)


def test_values_arrive_exact_and_times_as_iso():
    tree(
        {
            "in/a.csv": "id,at,local\n"
            "9007199254740993,2026-03-02T10:00:00+02:00,2026-03-02 10:00:01.5"
        }
    )
    query = """select *, id - 2 small, 1.10::decimal(5, 2) d, 'nan'::double n, '-inf'::double i,
        [{t: "local"}] deep, 'a'::blob b, null x, 'NaN 12345678901234567' s, id from 'a.csv'"""
    assert printed(
        f"Object.entries({sql(query)}[0]).forEach(each => console.log(...each))", **HERE
    ).split("\n") == [
        "id 9007199254740993n",
        "at 2026-03-02T08:00:00Z",
        "local 2026-03-02T10:00:01.5",
        "small 9007199254740991",
        "d 1.1",
        "n NaN",
        "i -Infinity",
        "deep [ { t: '2026-03-02T10:00:01.5' } ]",
        "b 61",
        "x null",
        "s NaN 12345678901234567",
        "id_1 9007199254740993n",
    ]


def test_parameters_are_values():
    tree(
        {
            "in/a.csv": "id,name,at\n"
            "9007199254740993,O'Hara,2026-03-02T10:00:00Z\n2,x,2026-03-01T00:00Z"
        }
    )
    count = "fs.sql(`select count(*) n from 'a.csv' where {}`, {})[0].n".format
    cases = [("name = ?", """["O'Hara"]"""), ("name = ?", """["' or 1=1 --"]""")]
    cases += [("id = ?", "[9007199254740993n]"), ('"at" > ?', "[new Date('2026-03-02')]")]
    cases += [
        ("id in ?", "[[2, 3]]"),
        ("id = $id", "{id: 2}"),
        ("id = ?", "[]"),
        ("id = ?", "[undefined]"),
    ]
    assert outcomes(*(count(*each) for each in cases), **HERE) == [
        1,
        0,
        1,
        1,
        1,
        1,
        "ERR_SQL",
        "ERR_INVALID_ARG_TYPE",
    ]


def test_json_keeps_its_types_and_a_missing_value_is_null():
    records = [{"n": 1, "code": "5", "Code": "x", "big": {"id": 2**64 - 1}}, {"n": "n/a"}, {"n": 3}]
    tree({"in/a.json": json.dumps({"items": records})})
    query = "select n, code, Code_2, big.id::varchar id from read_json('a.json', path = 'items')"
    result = llmbox.run(f"JSON.stringify({sql(query)}[0])", **HERE)
    assert json.loads(result.stdout) == {"n": 1, "code": "5", "Code_2": "x", "id": str(2**64 - 1)}
    assert all(each in result.stderr for each in ("null for 'n/a'", "'Code_2'"))


def test_an_error_has_duckdbs_candidates_and_the_files_own_name():
    tree({"in/a.csv": "amount\n1", "in/bad.parquet": b"PAR1\x15" + bytes(40), "in/empty.csv": ""})
    assert 'Candidate bindings: "amount"' in failure(sql("select amont from 'a.csv'"), **HERE)
    assert f"'{Path.cwd()}/in/bad.parquet'" in failure(sql("from 'bad.parquet'"), **HERE).replace(
        '"', "'"
    )
    assert results("selec 1", "from 'nope.csv'", "from 'empty.csv'") == [
        "ERR_SQL",
        "ENOENT",
        "ENODATA",
    ]


def test_a_result_too_large_for_the_script_says_what_to_do():
    tree({"in/a": ""})
    assert "Aggregate it" in failure(sql("from range(1000000000)"), max_memory=300, **HERE)


@pytest.mark.slow
def test_a_sort_larger_than_memory_spills_and_leaves_nothing(monkeypatch, tmp_path_factory):
    monkeypatch.setattr("tempfile.tempdir", str(scratch := tmp_path_factory.mktemp("scratch")))
    tree({"in/a": ""})
    query = "select count(distinct repeat(range::varchar, 10)) n from range(5000000)"
    assert value(sql(query), max_memory=300, **HERE) == [{"n": 5_000_000}]
    assert not any(scratch.iterdir())


ENDLESS = sql("select sum(hash(range)) from range(1000000000000)")


@pytest.mark.slow
def test_the_timeout_ends_a_query_and_the_next_round_has_sql_again(llm):
    tree({"in/a": ""})
    llm(block(ENDLESS), block(sql("select 1 n")), "Done.")
    first, second = llmbox.ask("go", timeout=3, **HERE).rounds
    assert ("--timeout" in first.error, second.output.strip()) == (True, "[ { n: 1 } ]")


def test_ctrl_c_ends_a_query_and_removes_its_folder(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    command = [*COMMAND, "run", "-e", ENDLESS, "--mount", "."]
    options = {"stdin": subprocess.DEVNULL, "env": os.environ | {"TMPDIR": str(scratch)}}
    with started(command, **options) as process:
        family = psutil.Process(process.pid).children
        eventually(lambda: any(each.cpu_times().user > 1 for each in family()))
        assert [each.stat().st_mode & 0o777 for each in scratch.iterdir()] == [0o700]
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), [*scratch.iterdir()]) == (130, [])


def test_a_json_column_that_changes_from_batch_to_batch_loses_nothing():
    lines = [json.dumps({"n": 1, "m": 1, "deep": {"a": 1}, "pad": "x" * 500})] * 8000
    last = {"n": 0.5, "m": "n/a", "deep": {"a": -1, "b": [2]}, "late": True}
    tree({"in/a.ndjson": "\n".join([*lines, json.dumps(last)]), "in/head.csv": "a,b\n"})
    query = "select sum(n) n, max(m) m, arg_min(deep, n) deep, count(late) late from 'a.ndjson'"
    expected = [{"n": 8000.5, "m": 1, "deep": last["deep"], "late": 1}]
    assert results(query, "select sum(b) b from 'head.csv'") == [expected, [{"b": None}]]
