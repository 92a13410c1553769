"""fs.writeRows."""

import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from driving import cli, outcomes, printed, report, snapshot, tree

import llmbox

HERE = {"mounts": [".:rw"]}
RISKY = ["=1+1", "@x", "+cmd", "-2+3", " =1", "\t=1", "a;=1", "#N/A"]
NUMBERS = ["-2", -2, "1.5"]


def write(path, cells):
    return llmbox.run(
        f"fs.writeRows('{path}', {json.dumps([{'=h': each} for each in cells])})", **HERE
    )


def test_no_cell_of_a_csv_is_a_formula_and_numbers_stay():
    result = write("a.csv", [*RISKY, *NUMBERS, None])
    lines = ["'=h", "'=1+1", "'@x", "'+cmd", "'-2+3", "' =1", '"\'\t=1"', '"a;=1"', "#N/A"]
    assert Path("a.csv").read_text().splitlines() == [*lines, "-2", "-2", "1.5", '""']
    assert "take for formulas: 7" in result.stderr


def test_a_sheet_has_text_as_text_and_numbers_as_numbers():
    texts = [*RISKY, "007", "12345678901234567", "2026-03-02T10:00:00.000Z"]
    write("a.xlsx", [*texts, *NUMBERS])
    found = [(each.value, each.data_type) for each in openpyxl.load_workbook("a.xlsx").active["A"]]
    assert found == [(each, "s") for each in ["=h", *texts]] + [(-2, "n"), (-2, "n"), (1.5, "n")]
    llmbox.run("fs.writeRows('b.xlsx', [{at: new Date('2026-03-02T10:00Z')}])", **HERE)
    assert openpyxl.load_workbook("b.xlsx").active["A2"].value == datetime(2026, 3, 2, 10)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["csv", "tsv", "ndjson", "xlsx", "parquet"])
def test_what_is_written_reads_back_with_a_column_that_came_late(ending):
    script = f"""function* rows() {{
          for (let n = 0; n < 3000; n++)
            yield {{n, code: "007", id: 9007199254740993n, pad: "x".repeat(99)}};
          yield {{n: -1, late: 'é,"\\t\\n\\x1b_x0041_'}};
        }}
        fs.writeRows("out/a.{ending}", rows());
        const all = fs.sql("from 'out/a.{ending}'");
        console.log(all.length, all[0].code, all[0].id, all[0].late,
          JSON.stringify(all.at(-1).late))"""
    assert printed(script, **HERE) == '3001 007 9007199254740993n null "é,\\"\\t\\n\\u001b_x0041_"'


def test_an_empty_result_keeps_its_header_and_nan_is_said():
    script = """fs.writeRows("a.csv", fs.sql("select 1 a, 2 b limit 0"));
        fs.writeRows("b.csv", [{a: NaN, b: new Set([1])}])"""
    assert 'NaN in the column "a"' in printed(script, **HERE)
    assert [Path(each).read_text() for each in ("a.csv", "b.csv")] == ["a,b\n", "a,b\n,[1]\n"]


def test_a_failure_leaves_the_old_file():
    tree({"a.csv": "old", "ro/b": ""})
    before = snapshot()
    calls = [
        "'a.csv', (function* () { yield {a: 1}; throw 'stop' })()",
        "'a.csv', [[1]]",
        "'a.txt', []",
    ]
    calls += ["'ro/a.csv', []", "'.env.csv', []", "'a.xlsx', [{a: 'x'.repeat(40000)}]"]
    calls += ["'a.xlsx', [{...Array(5000).fill(1)}, ...Array(800).fill({})]"]
    codes = ["stop", "ERR_INVALID_ARG_TYPE", "EINVAL", "EACCES", "EACCES", "E2BIG", "E2BIG"]
    assert outcomes(*(f"fs.writeRows({each})" for each in calls), mounts=[".:rw", "ro"]) == codes
    assert snapshot() == before


def test_it_is_an_effect_with_a_dry_run_and_an_undo():
    tree({"a.csv": "n\n1\n"})
    script = "fs.writeRows('a.csv', fs.rows('a.csv').map(r => ({n: r.n * 2})));"
    script += "fs.writeRows('b.xlsx', [{n: 5}])"
    before, arguments = snapshot(), ("run", "-e", script, "--mount", ".:rw")
    text, sheet = report(*arguments, "--dry-run")["receipt"]["skipped"]
    assert (text["action"], "+2" in text["detail"], '{"n":5}' in sheet["detail"]) == (
        "write",
        True,
        True,
    )
    assert snapshot() == before
    assert len(report(*arguments)["receipt"]["written"]) == 2
    assert Path("a.csv").read_text() == "n\n2\n"
    assert (cli("undo").returncode, snapshot()) == (0, before)
