import csv
import gzip
import io
import json
from datetime import datetime
from unittest.mock import patch

import pytest
from driving import failure, outcomes, tree, value
from hypothesis import given, settings
from hypothesis import strategies as st
from packing import workbook
from parsing import parsed

import llmbox
from llmbox.formats import tables

HERE = {"mounts": ["."]}
GRID = [
    ["name", "note", "amount"],
    ["Zoë", 'said "hi"; left,\r\nthen\tcame back', "1.5"],
    ["Bo", "", "20"],
    ["Cy", "ok", "-3"],
]
ROWS = [dict(zip(GRID[0], row, strict=True)) for row in GRID[1:]]


def as_text(grid, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(grid)
    return text.getvalue()


def rows(contents, options="{}"):
    tree({"table": contents})
    return value(f"[...fs.rows('table', {options})]", **HERE)


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
def test_the_same_rows_however_the_table_was_saved(delimiter):
    grids = {
        "plain": GRID,
        "blank rows": [[], GRID[0], ["", "", ""], *GRID[1:], [], [" "]],
        "title": [["Sales report"], [], *GRID],
        "padded title": [["Sales, March", "", ""], *GRID],
        "notes": [["Exported", "2026-03-02"], ["By", "Bo"], [], *GRID],
        "trailing delimiter": [[*row, ""] for row in GRID],
        "spaced header": [[" name ", "note", "amount "], *GRID[1:]],
    }
    files = {name: as_text(grid, delimiter=delimiter) for name, grid in grids.items()}
    text = files["plain"]
    files["quoted"] = as_text(GRID, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    files["old mac"] = as_text(
        GRID, delimiter=delimiter, lineterminator="\r", quoting=csv.QUOTE_ALL
    )
    files |= {"marked": text.encode("utf-8-sig"), "wide": text.encode("utf-16")}
    files |= {"packed": gzip.compress(text.encode()), "sep": f"sep={delimiter}\r\n{text}"}
    files["unquoted title"] = f"Sales report, March\n{text}"
    tree(files)
    found = outcomes(*(f"[...fs.rows('{name}')]" for name in files), **HERE)
    assert dict(zip(files, found, strict=True)) == dict.fromkeys(files, ROWS)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "\r\n\r\n".join(map(json.dumps, ROWS)),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
    ],
)
def test_json_gives_the_same_rows(text):
    assert rows(text) == ROWS


def test_a_workbook_gives_the_text_that_its_csv_would():
    grid = [["Report"], [], ["n", "share", "day", "at", "ok", "none"]]
    grid += [[120.0, 0.1 + 0.2, datetime(2026, 3, 2), datetime(2026, 3, 2, 9, 30), True]]
    expected = {"n": "120", "share": "0.3", "day": "2026-03-02", "at": "2026-03-02 09:30:00"}
    assert rows(workbook(only=grid)) == [expected | {"ok": "TRUE", "none": ""}]


def test_a_workbooks_other_sheets_are_named_and_can_be_chosen():
    assert rows(workbook(one=[["a"], [1]], two=[["b"], [2]]), "{ sheet: 'two' }") == [{"b": "2"}]
    assert "'two'" in llmbox.run("[...fs.rows('table')]", **HERE).stderr
    assert "only 'one', 'two'" in failure("[...fs.rows('table', { sheet: 'x' })]", **HERE)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,a,a_2,\n1,2,3,4", [{"a": "1", "a_3": "2", "a_2": "3", "column_4": "4"}]),
        ("a,b\n1\n2,3,4", [{"a": "1", "b": "", "column_3": ""},
                           {"a": "2", "b": "3", "column_3": "4"}]),
        ("a,b\n1,2,3\n4,5,6", [{"a": "1", "b": "2", "column_3": "3"},
                               {"a": "4", "b": "5", "column_3": "6"}]),
        (",a\n0,x\n1,y", [{"column_1": "0", "a": "x"}, {"column_1": "1", "a": "y"}]),
        ("__proto__,b\n1,2", [{"__proto__": "1", "b": "2"}]),
        ('"x"": evil(), ""y",b\n1,2', [{'x": evil(), "y': "1", "b": "2"}]),
        ("name\nAnn\nBo", [{"name": "Ann"}, {"name": "Bo"}]),
        ('name\n"Lee, Ann"\n"Ng, Bo"', [{"name": "Lee, Ann"}, {"name": "Ng, Bo"}]),
        ("tags\na;b\nc\nd\ne", [{"tags": "a;b"}, {"tags": "c"}, {"tags": "d"}, {"tags": "e"}]),
        ("price;n\n1,5;2\n2,5;3", [{"price": 1.5, "n": "2"}, {"price": 2.5, "n": "3"}]),
        ("Title\nland,2020\nfr,1", [{"land": "fr", "2020": "1"}]),
        ('a, b\n1, "x, y"', [{"a": "1", "b": "x, y"}]),
        ("[id],[n]\n1,2", [{"[id]": "1", "[n]": "2"}]),
        ("Who,,Pay,\na,b,c,d\nx,y,1,2", [{"a": "x", "b": "y", "c": "1", "d": "2"}]),
        ("a,b\nx\0,1", [{"a": "x\0", "b": "1"}]),
        ("a,b\n", []),
        ("", []),
        ("[]", []),
    ],
)  # fmt: skip
def test_odd_tables_lose_no_cell(text, expected):
    assert rows(text) == expected


def test_a_guess_is_reported_and_can_be_overruled():
    text = "Title\na,b\n1,2\n"
    assert rows(text, "{ header: 1 }")[0] == {"Title": "a", "column_2": "b"}
    assert rows(text, "{ header: 0, delimiter: ';' }")[1] == {"column_1": "a,b"}
    assert "line 2 was taken as the header" in llmbox.run("[...fs.rows('table')]", **HERE).stderr


def test_a_row_with_only_the_label_or_only_the_sum_of_a_total_is_kept_with_a_warning():
    for last, said in [("Total,9", "labelled as a total"), ("z,10", "the sum of those above")]:
        assert len(rows(f"item,n\nv,1\nw,2\nx,3\ny,4\n{last}\n")) == 5
        assert said in llmbox.run("[...fs.rows('table')]", **HERE).stderr


def test_each_file_of_a_glob_has_its_own_header_and_format():
    tree({"1.csv": "a,b\n1,2", "2.csv": "b;a\n3;4", "10.csv": '{"a": 5}'})
    assert value("fs.rows('*.csv').map(row => row.a).toArray()", **HERE) == ["1", "4", 5]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('a,b\n1,"x\ny"\n"open\n3,4\n', 4),
        ('[\n{"a": 1},\n{"a": }]', 3),
        ('[{"a": 1}\n', 2),
    ],
)
def test_a_bad_record_names_its_file_and_line_after_the_good_ones(text, line, tmp_path):
    tree({"table": text})
    with pytest.raises(llmbox.ScriptError, match=f"'{tmp_path}/table'.* line {line} ") as caught:
        llmbox.run("for (const row of fs.rows('table')) console.log(row.a)", **HERE)
    assert caught.value.output == "1\n"


@pytest.mark.parametrize("contents", [b"PK\x03\x04 not a zip", b"\xd0\xcf\x11\xe0\0\0old xls"])
def test_what_is_no_table_says_so(contents):
    tree({"table": contents})
    assert "xlsx" in failure("[...fs.rows('table')]", **HERE)


cells = st.text('ab,;"\n\r é', max_size=6)
records = st.lists(st.fixed_dictionaries({"id": st.integers(0, 10**9), "a": cells, "b": cells}))


@settings(max_examples=100)
@given(records.filter(bool), st.integers(1, 40))
def test_rows_survive_wherever_the_pieces_fall(drawn, size):
    def read(text, **options):
        data = text.encode()
        return parsed([data[at : at + size] for at in range(0, len(data), size)], **options)

    grid = [["id", "a", "b"], *([each["id"], each["a"], each["b"]] for each in drawn)]
    as_strings = [each | {"id": str(each["id"])} for each in drawn]
    with patch.object(tables, "SAMPLE_SIZE", 16):
        assert read(as_text(grid), delimiter=",", header=1, raw=True) == as_strings
        assert read(json.dumps(drawn)) == read("\n".join(map(json.dumps, drawn))) == drawn
        assert read(json.dumps([each["id"] for each in drawn])) == [each["id"] for each in drawn]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_long_table_gives_the_same_rows_by_both_ways(ending):
    notes = ["", "plain", "a, b", 'say "hi"', '""', "two\nlines", "é😀"]
    grid = [[str(n), notes[n % 7], "x"] for n in range(60_000)]
    odd = {20_000: [], 30_000: ["", " ", ""], 40_000: ["short"]}
    saved = [["n", "note", "x"], *(odd.get(n, row) for n, row in enumerate(grid))]
    expected = [*grid[:20_000], *grid[20_001:30_000], *grid[30_001:40_000], ["short", "", ""]]
    found = rows(as_text(saved, lineterminator=ending))
    assert [list(row.values()) for row in found] == expected + grid[40_001:]


def test_a_large_table_and_a_large_cell_are_read_in_little_memory():
    tree({"table": "n,text\n" + f"1,{'x' * 100}\n" * 600_000 + f"1,{'y' * 1_000_000}"})
    script = "fs.rows('table').reduce((sum, row) => sum + Number(row.n), 0)"
    assert value(script, max_memory=64, **HERE) == 600_001
