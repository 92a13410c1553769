"""A file that is read and written back keeps what it had, or the write is refused."""

from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from driving import failure, tree
from openpyxl.chart import BarChart
from openpyxl.styles import Font
from packing import workbook

import llmbox

HERE = {"mounts": [".:rw"]}
WESTERN = "name,n\nMüller,1\n".encode("cp1252")


@pytest.mark.parametrize(
    "script",
    [
        "fs.write('a.csv', fs.read('a.csv'))",
        "fs.writeFileSync('a.csv', fs.readFileSync('a.csv').toString(), 'utf8')",
        "fs.write('b.csv', fs.read('a.csv')); fs.rename('b.csv', 'a.csv')",
        "fs.writeRows('a.csv', fs.rows('a.csv'))",
        "fs.writeRows('a.csv', fs.rows('a.csv', {encoding: 'windows-1252'}))",
    ],
)
def test_text_in_the_wrong_encoding_is_not_written_back(script):
    tree({"a.csv": WESTERN})
    assert '{encoding: "windows-1252"}' in failure(script, **HERE)
    assert Path("a.csv").read_bytes() == WESTERN


@pytest.mark.parametrize(("read", "write"), [("read", "write"), ("rows", "writeRows")])
def test_with_its_encoding_it_is_written_back_or_converted(read, write):
    tree({"a.csv": WESTERN})
    script = (
        f"fs.{write}('a.csv', fs.{read}('a.csv', {{encoding: 'windows-1252'}}), {{encoding: '%s'}})"
    )
    llmbox.run(script % "windows-1252", **HERE)
    assert Path("a.csv").read_bytes() == WESTERN
    llmbox.run(script % "utf-8", **HERE)
    assert Path("a.csv").read_text("utf-8") == WESTERN.decode("cp1252")


def test_a_file_that_really_holds_u_fffd_can_be_rewritten():
    tree({"a.txt": "a\ufffd"})
    llmbox.run("fs.write('a.txt', fs.read('a.txt') + '!')", **HERE)
    assert Path("a.txt").read_text("utf-8") == "a\ufffd!"


@pytest.mark.parametrize(
    "data",
    [
        '\ufeffname;price;v\r\nMüller;-1,50;1.10\r\n"a;b";2;1.2\r\n'.encode(),
        b"name|n\ra|1\rb|2\r",
        b'Sales\n\nk,cost,n\na,"$1,200.50",n/a\nb,$3.00,4\nc,$5.00,5\n\nSource: finance\n',
        b"2026-03-02,a,1\n2026-03-03,b,2\n",
        "name\tn\r\nü\t1\r\n".encode("utf-16"),
        b"sep=;\r\nname;n\r\na;1\r\n",
        b'name,note\r\na,"two\nlines"\r\n',
    ],
)
def test_a_csv_keeps_its_delimiter_line_ends_mark_and_text(data):
    tree({"a.csv": data})
    llmbox.run("fs.writeRows('a.csv', fs.rows('a.csv'))", **HERE)
    assert Path("a.csv").read_bytes() == data


def book(change=lambda workbook: None):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Notes"
    workbook.active.append(["Keep me"])
    sheet = workbook.create_sheet("Data")
    sheet.append(["Orders"])
    sheet.append(["day", "code", "n"])
    sheet.append([datetime(2026, 3, 2), "123", 1.5])
    sheet.append([datetime(2026, 3, 3), "1.10", 2])
    sheet["A2"].font, sheet["C3"].number_format = Font(bold=True), "0.00"
    change(workbook)
    workbook.save("a.xlsx")


def sheets():
    return {each.title: [*each.values] for each in openpyxl.load_workbook("a.xlsx")}


def test_a_workbook_keeps_its_other_sheets_and_the_sheet_its_title_types_and_formats():
    book()
    before = sheets()
    llmbox.run("fs.writeRows('a.xlsx', fs.rows('a.xlsx/Data'))", **HERE)
    assert sheets() == before
    llmbox.run("fs.writeRows('a.xlsx', fs.rows('a.xlsx/Data').drop(1))", **HERE)
    assert sheets() == before | {"Data": [*before["Data"][:2], before["Data"][3]]}
    sheet = openpyxl.load_workbook("a.xlsx")["Data"]
    assert (sheet["A2"].font.bold, sheet["C3"].number_format) == (True, "0.00")


def test_rows_that_fit_no_sheet_need_one_named():
    book()
    before = sheets()
    assert "{sheet: name}" in failure("fs.writeRows('a.xlsx', [{x: 1}])", **HERE)
    llmbox.run("fs.writeRows('a.xlsx', [{x: 1}], {sheet: 'New'})", **HERE)
    assert sheets() == before | {"New": [("x",), (1,)]}


@pytest.mark.parametrize(
    "change",
    [
        lambda workbook: workbook["Notes"].append(["=SUM(Data!C:C)"]),
        lambda workbook: workbook["Notes"].add_chart(BarChart()),
        lambda workbook: workbook["Data"].merge_cells("B3:B4"),
    ],
)
def test_a_workbook_that_cannot_be_kept_whole_is_left_alone(change):
    book(change)
    before = Path("a.xlsx").read_bytes()
    assert "kept whole" in failure("fs.writeRows('a.xlsx', fs.rows('a.xlsx/Data'))", **HERE)
    assert Path("a.xlsx").read_bytes() == before


def test_a_jobs_own_workbook_is_replaced_each_time_and_1_10_stays_text():
    llmbox.run("fs.writeRows('a.xlsx', [{a: 1, b: 2}, {a: 3, b: 4}])", **HERE)
    llmbox.run("fs.writeRows('a.xlsx', [{v: '1.10', n: '2'}])", **HERE)
    assert sheets() == {"Sheet1": [("v", "n"), ("1.10", 2)]}


def test_a_new_number_is_written_as_the_others_in_its_column():
    tree({"a.csv": "k;cost\na;1.200,50 €\nb;3,00 €\n"})
    rows = "fs.rows('a.csv').map(row => row.k === 'b' ? {...row, cost: row.cost - 4.5} : row)"
    llmbox.run(f"fs.writeRows('a.csv', {rows})", **HERE)
    assert Path("a.csv").read_text() == "k;cost\na;1.200,50 €\nb;-1,5 €\n"


GERMAN = "Ort;Betrag\nA;1.200,50\n# checked\nB;9,50\nC;5,00\nSumme;1.215,00\n"


def rewrite(name, change):
    rows = f"fs.rows('{name}').map((row) => ({change})).toArray()"
    return f"fs.writeRows('{name}', {rows})"


def test_a_comment_and_a_total_that_is_still_true_stay():
    tree({"t.csv": GERMAN})
    llmbox.run(rewrite("t.csv", "{...row, Ort: row.Ort.toLowerCase()}"), **HERE)
    kept = "Ort;Betrag\na;1.200,50\nb;9,50\nc;5,00\n# checked\nSumme;1.215,00\n"
    assert Path("t.csv").read_text() == kept


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_total_that_cannot_stay_is_not_dropped_unless_the_script_writes_its_own(name):
    rows = [["Ort", "Betrag"], ["A", 1], ["B", 2], ["Summe", 3]]
    tree({name: GERMAN if name == "t.csv" else workbook(S=rows)})
    before = Path(name).read_bytes()
    assert "'Summe, " in failure(rewrite(name, "{...row, Betrag: 7}"), **HERE)
    assert Path(name).read_bytes() == before
    own = "[{Ort: 'A', Betrag: 4}, {Ort: 'Summe', Betrag: 4}]"
    script = f"fs.writeRows('{name}', {own}); fs.rows('{name}', {{raw: true}}).toArray().length"
    assert llmbox.run(script, **HERE).stdout == "2\n"


def test_a_new_column_gets_the_files_decimal_comma():
    tree({"t.csv": "Ort;Betrag\nA;9,50\n"})
    llmbox.run(rewrite("t.csv", "{...row, kg: 1.125}"), **HERE)
    assert Path("t.csv").read_text() == "Ort;Betrag;kg\nA;9,50;1,125\n"


@pytest.mark.parametrize(
    "script", ["fs.write('t', Buffer.from(fs.read('t')))", "fs.append('t', 'Zürich')"]
)
def test_utf8_is_not_put_over_or_after_another_encoding(script):
    tree({"t": "Jürg\n".encode("cp1252")})
    assert "windows-1252" in failure(script, **HERE)
    assert Path("t").read_bytes() == "Jürg\n".encode("cp1252")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
def test_text_that_is_written_back_keeps_the_encoding_that_its_mark_names(encoding):
    tree({"t": "\ufeffJürg\n".encode(encoding)})
    llmbox.run("fs.write('t', fs.read('t') + 'x')", **HERE)
    assert Path("t").read_bytes() == "\ufeffJürg\nx".encode(encoding)
