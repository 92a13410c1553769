import gzip
import io
import json
import random
import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pytest
from driving import failure, tree
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import MAC_EPOCH
from packing import zipped

import llmbox
from llmbox.errors import CallError
from llmbox.formats.parts import TableOptions
from llmbox.formats.xlsx import workbooks
from llmbox.reader.report import ReadReport
from llmbox.sources.content import Content
from llmbox.sources.stored import stored

HERE = {"mounts": ["."]}
SHEET = "xl/worksheets/sheet1.xml"


def book(grid, *merges, **formats):
    workbook = openpyxl.Workbook()
    for row in grid:
        workbook.active.append(row)
    for each in merges:
        workbook.active.merge_cells(each)
    for cell, code in formats.items():
        workbook.active[cell].number_format = code
    return workbook


def saved(workbook):
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def with_row(xml):
    """A header, and under it cells as some other program writes them."""
    files = members(saved(book([["a", "b"]])))
    files[SHEET] = files[SHEET].replace(b"</sheetData>", f"<row>{xml}</row></sheetData>".encode())
    return zipped(files)


def run(workbook):
    tree({"a.xlsx": workbook if isinstance(workbook, bytes) else saved(workbook)})
    result = llmbox.run("JSON.stringify(fs.rows('a.xlsx').map(Object.values).toArray())", **HERE)
    return json.loads(result.stdout), result.stderr


def content_of(data):
    return Content("a.xlsx", [data], None, ReadReport())


def cells(data):
    return [row for _, row in workbooks.cells(content_of(data), TableOptions(raw=True)) if row]


def test_a_merged_label_reaches_its_rows_and_a_merged_number_is_counted_once():
    grid = [["team", "day", "fee", "n"], ["red", datetime(2026, 3, 2), 10, 1], [None] * 3 + [2]]
    found, said = run(book([*grid, ["blue", None, 5, 4]], "A2:A3", "B2:B3", "C2:C3"))
    day = "2026-03-02"
    assert found == [["red", day, "10", "1"], ["red", day, "", "2"], ["blue", "", "5", "4"]]
    assert "numbers merged over several rows: 1, such as C2:C3" in said
    assert "labels merged over several rows: 2, such as A2:A3" in said


def test_a_merged_title_is_no_header_and_a_tall_record_is_one_row():
    grid = [["Report"], ["team", "n"], ["red", 1], [], ["blue", 2]]
    assert run(book(grid, "A1:B1", "A3:A4", "B3:B4"))[0] == [["red", "1"], ["blue", "2"]]


def test_a_cell_beside_a_merged_heading_is_empty():
    header, _ = cells(saved(book([["id", "name"], [1, "Ann", "Lee"]], "B1:C1")))
    assert header == ["id", "name", ""]


def test_formulas_with_no_saved_value_are_said():
    found, said = run(book([["n", "twice"], [1, "=A2*2"], [2, "=A3*2"]]))
    assert found == [["1", ""], ["2", ""]]
    assert "formulas with no saved value: 2, such as B2" in said


def test_unsaved_formulas_are_said_even_if_the_script_stops_early():
    tree({"a.xlsx": saved(book([["n", "f"], *[["x" * 200, "=1"]] * 4000]))})
    assert "no saved value" in llmbox.run("fs.rows('a.xlsx').next().done", **HERE).stderr


def test_saved_values_are_not_said_unless_they_are_placeholders():
    xml = '<c><f>1+1</f><v>2</v></c><c t="str"><f>""</f><v></v></c>'
    assert run(with_row(xml)) == ([["2", ""]], "")
    assert "not yet calculated: 1, such as A2" in run(with_row("<c><f>1+1</f><v>0</v></c>"))[1]


def test_only_other_sheets_with_data_are_said():
    workbook = book([["a"], [1]])
    workbook.create_sheet("Blank")["A1"].number_format = "0.0"
    assert run(workbook) == ([["1"]], "")
    workbook.create_sheet("Old").append([1])
    workbook["Old"].sheet_state = "hidden"
    assert "There is data in 'Old' (hidden)." in run(workbook)[1]


def test_cells_that_are_not_what_the_sheet_shows_are_said():
    grid = [["a", "b", "c", "d"], ["#DIV/0!", 7, 1.234567890123456e18, timedelta(hours=26)]]
    workbook = book(grid, B2="000")
    workbook.active.row_dimensions[2].hidden = True
    found, said = run(workbook)
    assert found == [["#DIV/0!", "7", "1.23456789012346e+18", "1 day, 2:00:00"]]
    for example in ("A2 (#DIV/0!)", "B2 (007)", "C2 (1.2", "D2 (", "row 2"):
        assert f"1, such as {example}" in said


@pytest.mark.parametrize("is_1904", [False, True])
def test_dates_times_and_percentages_are_their_values(is_1904):
    row = [datetime(2026, 3, 2), time(9, 30), timedelta(minutes=90), 0.25]
    workbook = book([list("abcd"), row], D2="0%")
    if is_1904:
        workbook.epoch = MAC_EPOCH
    assert run(workbook) == ([["2026-03-02", "09:30:00", "1:30:00", "0.25"]], "")


def test_an_east_asian_date_format_is_a_date():
    files = members(saved(book([[46083]], A1="mm-dd-yy")))
    files["xl/styles.xml"] = files["xl/styles.xml"].replace(b'numFmtId="14"', b'numFmtId="31"')
    assert cells(zipped(files)) == [["2026-03-02"]]


def test_cells_out_of_order_and_rich_text_are_kept():
    rich = "<is><r><t>x</t></r><r><t>y</t></r><rPh><t>z</t></rPh></is>"
    xml = f'<c r="B2" s="99"><v>2</v></c><c r="A2" t="inlineStr">{rich}</c>'
    assert cells(with_row(xml))[1] == ["xy", "2"]


@pytest.mark.parametrize(("name", "kind"), [("content.xml", ".ods"), ("xl/workbook.bin", ".xlsb")])
def test_another_kind_of_spreadsheet_says_what_to_do(name, kind):
    tree({"a": zipped({name: "", "mimetype": ""})})
    message = failure("[...fs.rows('a')]", **HERE)
    assert kind in message
    assert "Save it as xlsx or CSV" in message


def test_an_old_or_encrypted_workbook_says_what_to_do():
    with pytest.raises(CallError, match=r"\.xls file, or a workbook with a password"):
        cells(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")


def test_a_file_is_read_in_place_and_a_compressed_one_is_unpacked():
    data = zipped(
        members(saved(book([["a"], [1]]))) | {"padding": bytes(1 << 20)}, zipfile.ZIP_STORED
    )
    assert run(gzip.compress(data)) == ([["1"]], "")
    tree({"a.xlsx": data})
    with open("a.xlsx", "rb") as file:
        content = stored("a.xlsx", file.fileno(), ReadReport())
        assert list(workbooks.cells(content, TableOptions())) == [(1, ["a"]), (2, ["1"])]
        assert content.report.news()["read"]["a.xlsx"] < len(data) / 2


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(-999, 10**12) | st.text("a<&é ", min_size=1), min_size=1)))
def test_cells_come_back_as_they_were_written(grid):
    assert cells(saved(book(grid))) == [[str(cell) for cell in row] for row in grid]


def test_a_damaged_workbook_gives_cells_or_a_call_error():
    chance, outcomes = random.Random(1), set()
    whole = saved(book([["a", "b"], ["x", datetime(2026, 3, 2)], [None, "=1"]], "A2:A3"))
    for _ in range(200):
        files = members(whole)
        name = chance.choice([SHEET, SHEET, "xl/workbook.xml", "xl/styles.xml", None])
        data = bytearray(files.get(name, whole))
        data[chance.randrange(len(data))] = chance.choice(b'09AZ<>"-\0')
        try:
            cells(zipped(files | {name: bytes(data)}) if name else bytes(data))
            outcomes.add("read")
        except CallError as error:
            outcomes.add(error.code)
    assert outcomes == {"read", "EBADMSG"}
