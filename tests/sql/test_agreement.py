"""fs.sql and fs.rows agree about a file, by whichever way DuckDB comes by its rows."""

import csv
import io
import json
import re
from decimal import Decimal
from pathlib import Path

import pytest
from driving import tree
from hypothesis import given, settings
from hypothesis import strategies as st
from parsing import rows_of

import llmbox
from llmbox.errors import CallError
from llmbox.formats.csv import delimited
from llmbox.reader.job import JobInput
from llmbox.reader.report import ReadReport
from llmbox.sources.stored import stored
from llmbox.sql.queries import Query
from llmbox.sql.running import Execution

CELLS = ["", "7", "-2", "007", "1.50", "n/a", "9007199254740993", "é", 'a"b', "x,y;z", "a\nb", " 5"]
CELLS += ["2026-03-02", "2026-02-30", "true", "+4915112345678", "1e3", "1_000", "0x1F", "1" * 40]


def same(cell, found):
    if found is None:
        return cell.strip() in ("", "n/a")
    if isinstance(found, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        return found.startswith(cell)
    if isinstance(found, bool):
        return cell == str(found).lower()
    return cell == found or (not isinstance(found, str) and Decimal(cell) == Decimal(str(found)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def by_rows(path):
    with path.open("rb") as file:
        return rows_of(stored("t", file.fileno(), ReadReport()))


def by_sql(path):
    given = JobInput(print, 256, str(path.parent))
    report = given.report
    with path.open("rb") as file, Execution(Query("from t"), given) as execution:
        list(execution.add(stored("t", file.fileno(), report)))
        names, *batches = [json.loads(each.body) for each in execution.result([])]
    rows = [dict(zip(names, each, strict=True)) for batch in batches for each in batch]
    return rows, [note.text for note in report.news()["notes"]]


def assert_agreement(path):
    try:
        expected, warnings = by_rows(path)
    except CallError as error:
        with pytest.raises(CallError) as caught:
            by_sql(path)
        assert str(caught.value) == str(error)
        return
    rows, said = by_sql(path)
    assert len(rows) == len(expected)
    assert [each for each in said if "the column '" not in each] == warnings
    for ours, theirs in zip(expected, rows, strict=True):
        assert [name for name in theirs if not same(ours.get(name, ""), theirs[name])] == []
        assert ours.keys() <= theirs.keys()


@st.composite
def files(draw):
    pools = draw(
        st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=2), min_size=2, max_size=4)
    )
    rows = draw(st.lists(st.tuples(*map(st.sampled_from, pools)), max_size=6))
    delimiter, ending = draw(st.sampled_from(",;\t")), draw(st.sampled_from(["\n", "\r\n"]))
    header = ["id", "Amount", "note", "id"][: len(pools)]
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=ending).writerows(
        [header, *rows]
    )
    above = draw(st.sampled_from(["", "\ufeff", "Report\n\n", "# note\n"]))
    below = draw(
        st.sampled_from(["", "Total,5\n", "1\n", "1,2,3,4,5\n", delimiter.join(header), '"open'])
    )
    return above + text.getvalue() + below


@pytest.mark.slow
@settings(max_examples=60)
@given(text=files())
def test_any_small_file(folder, text):
    tree({"t": text}, folder)
    assert_agreement(folder / "t")


ODD = [
    '5,"two\nlines",1',
    "5,x,n/a",
    "007,x,1",
    "5,x,1.5",
    "5,x",
    "5,x,1,2",
    "# a, note, here",
    ",,",
    "",
]
ODD += [
    "id,note,amount",
    "amount,note,id",
    "Total,,9",
    ",Total,9",
    '5,"stray,1\n6,stray",2',
    '5,"a"b,1',
]
ODD += [
    "\ufeff5,x,1",
    "5,\udcff,1",
    "5,x,1\r",
    "5,a\0b,1",
    "5,x,",
    '5,"",1',
    "5,x,9007199254740993",
]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_large_file_with_one_odd_line_far_down(monkeypatch, ending):
    monkeypatch.setattr(delimited, "CUT_FROM", 0)
    monkeypatch.setattr(delimited, "_LEFT_AT_THE_END", 1)
    usual = [f'{n},"late, again",{n % 7}' for n in range(1, 300)]
    for odd in ODD:
        for after in (usual[:3], []):
            text = ending.join(["id,note,amount", *usual, odd, *after, ""])
            Path("t").write_bytes(text.encode(errors="surrogateescape"))
            try:
                assert_agreement(Path("t"))
            except AssertionError as error:
                raise AssertionError(f"{odd!r} {after}: {error}") from error


def test_an_odd_cell_far_down_is_named_and_drops_no_row():
    tree({"t.csv": "id,amount\n" + "123456,5\n" * 200_000 + "7,ask Bo\n"})
    query = "select count(*) n, sum(try_cast(amount as int)) total from 't.csv'"
    result = llmbox.run(f"fs.sql({query!r})", mounts=["."])
    assert result.stdout == "[ { n: 200001, total: 1000000 } ]\n"
    with pytest.raises(llmbox.ScriptError, match=r"'amount' is text.*such as 'ask Bo'"):
        llmbox.run("fs.sql(`select max(amount) from 't.csv'`)", mounts=["."])


def test_a_column_that_is_blank_at_first_gets_its_type_later():
    tree({"t.csv": "id,amount\n" + "123456789,\n" * 400_000 + "7,5\n"})
    result = llmbox.run("fs.sql(`select sum(amount) n from 't.csv'`)", mounts=["."])
    assert result.output == "[ { n: 5 } ]\n"
