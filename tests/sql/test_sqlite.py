"""A SQLite database that another process has open."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

from commands import exits, saved_arguments
from driving import block, failure, printed, snapshot, started, value

import llmbox

WAL = "pragma journal_mode = wal; create table t (n); insert into t values (1), (2);"
TOTAL = """fs.sql("select sum(n) n from 'a.db/t'")[0].n"""
TRANSFERS = """
import sqlite3, sys
db = sqlite3.connect("a.db", isolation_level=None, timeout=30)
db.executescript(f"pragma journal_mode = {sys.argv[1]}; pragma wal_autocheckpoint = 4")
db.executescript("pragma synchronous = off; select count(*) from t")
print(flush=True)
for n in range(10**9):
    db.executescript(f"begin; update t set n = n + 1 where rowid = {1 + n * 7 % 3000};"
        f" update t set n = n - 1 where rowid = {3000 - n * 13 % 3000}; commit")
    if sys.argv[1] != "wal":
        __import__("time").sleep(0.001)
"""


def test_what_is_only_in_the_wal_counts_and_nothing_is_changed(database):
    database("a.db", WAL).executescript("begin; insert into t values (100)")
    before = subprocess.check_output("cksum a.db*", shell=True)
    assert value(f"[{TOTAL}, [...fs.rows('a.db/t')].length]", mounts=["a.db"]) == [3, 2]
    assert subprocess.check_output("cksum a.db*", shell=True) == before


def test_a_closed_database_in_wal_mode_gains_no_files(database):
    database("a.db", WAL).close()
    before = snapshot()
    assert (value(TOTAL, mounts=["."]), snapshot()) == (3, before)


def test_every_read_is_of_one_moment_while_a_writer_works(database):
    rows = "with recursive c(i) as (values (1) union select i + 1 from c where i < 3000)"
    database("a.db", f"create table t as {rows} select 0 n, hex(zeroblob(50)) from c").close()
    total = "fs.rows('a.db/t').reduce(([n, sum], row) => [n + 1, sum + row.n], [0, 0]).join()"
    script = f"[...new Set(Array.from({{length: 40}}, () => {total}))]"
    for mode in ("delete", "wal"):
        with started([sys.executable, "-c", TRANSFERS, mode], stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            assert (value(script, mounts=["."]), writer.poll()) == (["3000,0"], None)


def test_a_crash_in_mid_change_is_an_error_rather_than_half_of_it(database):
    writer = database("b.db", "create table t (n); insert into t values (1); pragma cache_size = 1")
    writer.executescript("begin;" + "insert into t values (zeroblob(9000));" * 50)
    for ending in ("", "-journal"):
        shutil.copy(f"b.db{ending}", f"a.db{ending}")
    assert "a writer crashed" in failure(TOTAL, mounts=["."])


def test_a_saved_job_mounts_the_database_alone_and_still_reads_its_wal(database, llm):
    writer = database("a.db", WAL)
    llm(block(TOTAL), "3")
    llmbox.ask("total?", mounts=["."], save="job.js")
    writer.execute("insert into t values (4)")
    arguments = saved_arguments()
    assert arguments[arguments.index("--mount") + 1].removesuffix(":ro").endswith("/a.db")
    assert exits(0, *arguments).stdout == "7\n"


def test_values_keep_their_types(database):
    database(
        "a.db",
        "create table t (a); insert into t values (9007199254740993), (x'0aff'), (null), (1e999)",
    )
    shown = printed("fs.rows('a.db').map(row => row.a).toArray()", mounts=["."])
    assert shown == "[ 9007199254740993n, '0aff', null, Infinity ]"


def test_a_cell_that_is_not_utf_8_costs_only_its_own_letters():
    with closing(sqlite3.connect("a.db")) as connection:
        connection.executescript(
            "create table t(a); insert into t values ('x'), (cast(x'e9' as text))"
        )
    assert value("fs.sql(`from 'a.db/t'`)", mounts=["."]) == [{"a": "x"}, {"a": "\ufffd"}]
