"""What the model is shown of the mounts before its first script."""

import gzip
import json
import os
import zipfile

import pytest
from driving import tree
from packing import workbook

import llmbox
from llmbox.preview import files


@pytest.fixture
def shown(llm):
    def ask(files, question="what is the total?", **options):
        tree(files, "data")
        server = llm("Done.")
        llmbox.ask(question, mounts=["data"], **options)
        return server.requests[0].texts[0].replace(f"{os.getcwd()}/data/", "")

    return ask


def test_nested_files_are_listed_and_rotations_are_summed_up(shown):
    files = {f"var/web/app.log.{n}": f"line {n}\n" for n in range(1, 10)}
    text = shown(files | {"a/b/c/deep.md": "x", "old.tar.gz": "x"})
    assert "a/b/c/deep.md (1 bytes)" in text
    assert "var/web/app.log* (9 files, 63 bytes: app.log.1, app.log.2 … app.log.9)" in text
    assert "old.tar.gz (1 bytes; an archive, which fs.list opens)" in text
    assert text.count("First lines") == 1


def test_hidden_files_and_tools_folders_are_not_shown(shown):
    names = ["node_modules/x/inner.csv", ".git/inner.csv", "sub/.env", "sub/private.csv"]
    text = shown(dict.fromkeys(names, "inner,b\n1,2\n"), "sum sub/.env", hide=["private.csv"])
    assert "node_modules/ (not looked into)" in text
    assert not any(each in text.partition("</preview>")[0] for each in ("inner", ".env", "private"))


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (["1", "20", "3", "n/a"], 'BIGINT, 1 to 20; 1 text like "n/a"'),
        (["1", "2", "1,234"], '1 with thousands commas like "1,234"'),
        (["1,5", "2,25"], 'DECIMAL with a decimal comma like "1,5"'),
        (["1", "2", "$5", ""], '1 with a currency like "$5"; 1 empty'),
        (["007", "012"], 'number with leading zeros like "007"'),
        (["2024-01-02", "2024-01-03", "25/01/2024"], '1 D/M/Y date like "25/01/2024"'),
        (["open", "shut", "open"], 'text, one of "open", "shut"'),
        (["EU", "eu", "EU ", "US"], 'case or spaces vary: "EU", "eu", "EU "'),
    ],
)
def test_a_column_has_its_type_and_odd_values(shown, cells, said):
    table = "id,value\n" + "".join(f'{at},"{cell}"\n' for at, cell in enumerate(cells))
    [line] = [each for each in shown({"t.csv": table}).splitlines() if "  value: " in each]
    assert said in line


@pytest.mark.parametrize("rows", [3, 30_000])
def test_a_title_and_a_total_row_are_noted(shown, rows):
    text = shown({"t.csv": "Report\n\nitem,cost\n" + "pen,2\n" * rows + "Total,6\n"})
    assert "line 3 was taken as the header" in text
    assert ("may be a total" if rows > 3 else "skipped totals: 1, such as line 7") in text
    assert ("from only the first" in text) == (rows > 3)


def test_like_files_are_described_once_with_what_differs(shown):
    files = {"jan.csv": "k,n\na,1\n", "feb.csv": "k,n\na,2\n", "mar.csv": "k,n\na,1\nb,2\nc,n/a\n"}
    text = shown(files)
    assert text.count("Columns") == 1
    assert "The same columns are in: jan.csv, mar.csv" in text
    assert 'in mar.csv, n: BIGINT, 1 to 2; 1 text like "n/a"' in text


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("count", [3, 5000])
def test_json_records_are_found_under_their_key(shown, count, indent):
    items = [{"id": 2**60 + n, "user": {"full name": "Ann, B"}, "ok": True} for n in range(count)]
    text = shown({"a.json": json.dumps({"page": 1, "data": {"items": items}}, indent=indent)})
    assert 'under {path: "data.items"}' in text
    assert '  user["full name"]: text, one of "Ann, B"\n' in text
    assert "id: HUGEINT too long for a Number" in text
    assert "missing" not in text


def test_every_key_of_a_wide_record_is_named(shown):
    line = json.dumps({f"field_{n}": "value" for n in range(80)}) + "\n"
    text = shown({"a.ndjson.gz": gzip.compress((line * 500).encode())})
    assert "field_79" in text
    assert "not JSON" not in text


def test_notes_and_settings_are_shown_only_when_named(shown):
    files = {"notes.txt": "dear diary", "conf.json": '{"host": "inside"}', "x.txt": "a;b\n1;2\n"}
    text = shown(files)
    assert "dear diary" not in text and "inside" not in text
    assert "  b: BIGINT" in text
    text = shown(files, "read notes.txt and conf.json")
    assert text.index("dear diary") < text.index("inside") < text.index("  b: BIGINT")


def test_a_workbook_has_its_sheets_and_their_columns(shown):
    tree(
        {
            "data/b.xlsx": workbook(
                Big=[["n", "k"], *([n, f"k{n}"] for n in range(3000))], Small=[["x"], [1]]
            )
        }
    )
    text = shown({})
    assert 'Sheets of b.xlsx: "Big", "Small"' in text
    assert 'Columns of sheet "Big", from only the first' in text
    assert "  n: BIGINT, 0 to " in text and "  x: BIGINT" in text


def test_a_workbook_that_runs_out_of_time_keeps_its_sheets_and_costs_no_other(shown, monkeypatch):
    async def time_out(self, sample):
        raise TimeoutError

    monkeypatch.setattr(files.Sampler, "_cells", time_out)
    tree({"data/a.xlsx": workbook(One=[["x"], [1]])})
    text = shown({"z.csv": "k,n\na,1\n"}, "sum a.xlsx")
    assert 'Sheets of a.xlsx: "One"' in text and "  n: BIGINT" in text
    assert "Not sampled in full, for lack of time: a.xlsx" in text


def test_with_no_time_it_says_what_it_left_out(shown, monkeypatch):
    monkeypatch.setattr(files, "SAMPLE_SECONDS", 0)
    assert "for lack of time: t.csv" in shown({"t.csv": "a,b\n1,2\n"})
    monkeypatch.setattr(files, "WALK_SECONDS", 0)
    assert "it was not listed to its end" in shown({})


def test_broken_files_cost_the_others_nothing(shown):
    os.mkdir("data")
    os.mkfifo("data/pipe.log")
    zipfile.ZipFile("data/empty.xlsx", "w").close()
    files = {"a.json": "[" * 100_000, "b.csv.gz": gzip.compress(b"a,b\n" * 99)[:20]}
    files |= {"c.csv": b"a\0\1" * 99, "d.json": '[{"a": "\\ud800"}]', "z.csv": "k,n\na,1\n"}
    text = shown(files, "see pipe.log")
    assert "  n: BIGINT" in text and "cut short" in text and "\0" not in text


def test_many_wide_files_fit_and_the_rest_are_counted(shown):
    names = [a + b for a in "abcdefghij" for b in "abcdefghij"]
    row = ",".join("1" * 60)
    files = {f"{x}/{x}.csv": ",".join(f"{x}_{n}" for n in range(60)) + f"\n{row}\n" for x in names}
    text = shown(files, "sum jj.csv")
    assert len(text) < 8500
    assert text.partition("First lines of ")[2].startswith("jj/jj.csv")
    assert "Not shown: " in text and "more folders" in text


def test_no_part_of_a_secret_survives_a_cut_or_a_delimiter(shown, monkeypatch):
    monkeypatch.setenv("TOKEN", secret := "qzqzqzqz-0123,wxwxwxwx-4567")
    tree({"data/c.xlsx": workbook(One=[["key"], [secret], ["x" * 50 + secret]])})
    files = {"a.csv": f"k,v\n{secret}\n", "b.log": "x" * 290 + secret}
    files["d.csv"] = "k,v\n" + "x" * 65_520 + secret + "\n"
    text = shown(files, env=["TOKEN"])
    assert "First lines of a.csv" in text and "  key: text" in text
    assert "qzqz" not in text and "wxwx" not in text


@pytest.mark.usefixtures("shown")
def test_the_previews_reads_are_not_in_the_receipt(llm):
    tree({"t.csv": "a,b\n1,2\n"})
    server = llm("Done.", "Done.")
    with_it, without = (llmbox.ask("sum t.csv", mounts=["."], preview=x) for x in (True, False))
    assert ["a,b" in each.texts[0] for each in server.requests] == [True, False]
    assert with_it.receipt == without.receipt == llmbox.Receipt()
