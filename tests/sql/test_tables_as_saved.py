"""A table as people save it gives the result of the clean one, whatever its size or packing.

A case's rows are repeated to pass each size at which another way of reading starts.
"""

import gzip
import json
import re
from typing import NamedTuple

import openpyxl
import pytest
from driving import failure, outcomes, tree, value
from packing import workbook, zipped

import llmbox
from llmbox.formats.csv.delimited import CUT_FROM
from llmbox.formats.json.lines import UNCHECKED_FROM
from llmbox.formats.sending import LOOKAHEAD
from llmbox.sql.views import WORTH_KEEPING

HERE = {"mounts": ["."]}
SUM = "sum(amount) / $times"
REGIONS = "north,10\nsouth,20\neast,5\n"


class Case(NamedTuple):
    head: str
    rows: str
    select: str
    want: object  # a pattern, if it is an error
    foot: str = ""  # <35> is 35 times the repeats

    def text(self, size):
        times = size // len(self.rows) + 1
        foot = re.sub(r"<(\d+)>", lambda found: str(int(found[1]) * times), self.foot)
        return (self.head + self.rows * times + foot).encode(), times

    def script(self, reader, name, times):
        query = f"select {self.select.replace('$times', str(times))} from {name}"
        rows = f"{reader}.sql({json.dumps(query)})"
        return f"(async () => Object.values({rows}[0]).join())().catch(error => error.message)"

    def holds(self, found):
        return self.want.search(found) if isinstance(self.want, re.Pattern) else found == self.want


def where(test):
    return f"sum(amount) filter ({test}) / $times"


CASES = {
    "thousands": Case("k,amount\n", 'a,"1,200.50"\nb,80\nc,20\n', SUM, "1300.5"),
    "a decimal comma": Case("k;amount\n", "a;9,50\nb;120,25\n", "arg_max(k, amount)", "b"),
    "dots for thousands": Case("k;amount;rate\n", "a;2.155;19,47\nb;950;8,10\n", SUM, "3105"),
    "spaces for thousands": Case("k;amount\n", "a;1 200,5\nb;-3\n", SUM, "1197.5"),
    "lakhs": Case("k\tamount\n", "a\t1,20,000\nb\t5\n", SUM, "120005"),
    "accounts": Case("k,amount\n", 'a,"$1,000.00"\nb,($20.50)\nc,$ -\n', SUM, "979.5"),
    "padded accounts": Case("k,amount\n", 'a," $1,000.00 "\nb," $ (20.50)"\nc,"(9.00) "\nd,"1.00- "\n', SUM, "969.5"),
    "debits and credits": Case("k,amount\n", "a,5.00 CR\nb,2.00 DR\n", "max(amount)", re.compile("amount.*CR")),
    "a JSON number beside commas": Case("", '{"kg":1.234,"p":"1,50"}\n', "max(kg), max(p)", "1.234,1.5"),
    "named zones": Case("t,n\n", '"Mar 15, 2026 1:04 AM PDT",1\n"Feb 1, 2026 11:04 PM PST",1\n', "min(t)", "2026-02-02T07:04:00Z"),
    "zones from GMT": Case("t,n\n", "2026/03/05 9:04:05 AM GMT+1,1\n2026/03/05 1:04:05 PM GMT+5:30,1\n", "min(t)", "2026-03-05T07:34:05Z"),
    "as `date` prints it": Case("t,n\n", "Mon Mar  2 10:00:00 CET 2026,1\nFri Apr 17 10:00:00 UTC 2026,1\n", "min(t)", "2026-03-02T09:00:00Z"),
    "no months": Case("invoice,model\n", "01/2026,Model 3 2021\n", "max(invoice), max(model)", "01/2026,Model 3 2021"),
    "a zone in doubt": Case("t,n\n", "15.03.2026 09:04 IST,1\n", "max(t)", re.compile("not understood")),
    "Kibana's times": Case("t,n\n", '"Mar 5, 2026 @ 09:04:05.123",1\n"Apr 5, 2026 @ 09:04:05.123",1\n', "month(max(t))", "4"),
    "spaced dates": Case("day;n\n", "5. 3. 2026;1\n15. 11. 2026;1\n", "max(day)", "2026-11-15"),
    "months": Case("a,b,n\n", "12/2025,Dec 2025,1\n01/2026,Apr 2026,1\n", "max(a), max(b)", "2026-01-01,2026-04-01"),
    "a short year first": Case("day,n\n", "26-03-01,1\n26-03-15,1\n26-04-02,1\n", "max(day)", "2026-04-02"),
    "a short year last": Case("day,n\n", "13-01-25,1\n13-06-26,1\n", "max(day)", "2026-06-13"),
    "the last century": Case("dob,due\n", "15/03/42,15/03/42\n13/01/04,13/01/62\n", "min(dob), max(due), min(due)", "1942-03-15,2062-01-13,2042-03-15"),
    "hours": Case("k,hours\n", "a,8:15\nb,137:30\n", "arg_max(k, hours)", "b"),
    "dates as headings": Case("item,2026-01-01,2026-02-01\n", "rent,5,6\n", 'sum("2026-02-01") / $times', "6"),
    "months as headings": Case("item,Jan 2026,Feb 2026\n", "rent,5,6\n", 'sum("Feb 2026") / $times', "6"),
    "statistics": Case("k,amount\n", REGIONS, SUM, "35", "Total,<35>\nAverage,11.67\nCount,<3>\nMax,20\n"),
    "a mean alone": Case("k,amount\n", REGIONS, SUM, "35", "Mean,12\n"),
    "a last task": Case("task,hours\n", "Fix login page,3\nWrite docs,5\n", "count(*) - 2 * $times", "1", "Find a supplier for boxes,\n"),
    "one credit": Case("k,amount\n", "a,5.00\nb,2.00 CR\n", SUM, re.compile("amount.*CR")),
    "a month as a label": Case("month,amount\n", "Jan 2026,1\nFeb 2026,2\n", where("month = 'Feb 2026'"), "2"),
    "a grade called Average": Case("k,amount\n", "Fine,10\nGood,30\nAverage,20\nPoor,5\n", SUM, "65"),
    "a total with a mean": Case("k,amount\n", REGIONS, SUM, "35", "Total / avg,<35>\n"),
    "a mark in doubt": Case("k;amount\n", "a;1,200\nb;2,500\n", SUM, re.compile("amount.*decimal")),
    "units": Case("price,weight\n", "9.5%,3 kg\n12%,12 kg\n", "max(price), max(weight)", "12,12"),
    "mixed units": Case("k,amount\n", "a,3 kg\nb,500 g\n", SUM, re.compile("amount.*kg")),
    "a late marker": Case("k,amount\n", "a,9\nb,120\n", "max(amount)", "120", "c,n/a\n"),
    "money": Case("k,amount\n", "a,0.10\nb,0.20\n", "sum(amount) = 0.30 * $times", "true"),
    "a late code": Case("k,n\n", "a,10115\n", "min(n), typeof(min(n))", "02134,VARCHAR", "b,02134\n"),
    "Namibia": Case("country,n\n", "NA,1\nDE,2\n", "count(country) / $times", "2"),
    "month first": Case("on,amount\n", "12/30/2025,1\n01/15/2026,2\n", where("\"on\" >= '2026-01-01'"), "2"),
    "a late 25th": Case("day,amount\n", "03/02/2026,1\n02/03/2026,10\n", where("day >= '2026-03-01'"), "10", "25/02/2026,1\n"),
    "named months": Case("day,amount\n", "2 Feb 2026,1\n1 March 2026,10\n", where("day >= '2026-03-01'"), "10"),
    "dates in doubt": Case("day,amount\n", "01/02/2026,1\n03/04/2026,10\n", "max(day)", re.compile("day.*dates")),
    "unused dates in doubt": Case("day,amount\n", "01/02/2026,1\n03/04/2026,10\n", SUM, "11"),
    "a total": Case("k,amount\n", REGIONS, SUM, "35", "Total sales,<35>\n"),
    "a bare total": Case("k,amount\n", REGIONS, SUM, "35", ",<35>\n"),
    "a customer called Total": Case("k,amount\n", "Shell,10\nTotal,21\nEni,5\n", SUM, "36"),
    "notes and units": Case("Report\n\nk,amount\n,kg\n", REGIONS, "count(*) / $times", "3", "\nSource: us,\n"),
    "no header": Case("", "2026-03-02,north,120\n2026-03-03,south,80\n", "count(*) / $times", "2"),
    "padding": Case("K,Amount\n", "north,1\nnorth ,2\n north,4\n", where("k = 'north'"), "7"),
    "numbers in quotes": Case("", '{"n":9}\n{"n":"120"}\n', "max(n)", "120"),
    "a late key": Case("", '{"meta":{}}\n', "count(meta.user), count(z)", "1,1", '{"meta":{"user":"b"},"z":1}'),
    "half an emoji": Case("", '{"a":"ok"}\n', "count(a) - $times", "1", '{"a":"cut \\ud83d"}\n'),
    "a late id": Case("", '{"id":1}\n', "max(id)", "9007199254740993", '{"id":9007199254740993}\n'),
    "a last comma": Case("", '{"n":1}\n', "sum(n) - $times", "5", '{"n":5,}\n'),
    "a line cut short": Case("", '{"n":1}\n', "sum(n) - $times", "5", '{"n":\n{"n":5}\n'),
}  # fmt: skip
LARGE = max(UNCHECKED_FROM, WORTH_KEEPING) + CUT_FROM
PACKINGS = {
    "t": lambda data: data,
    "t.gz": lambda data: gzip.compress(data, 1),
    "t.zip/t": lambda data: zipped({"t": data}),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "name"),
    [(0, "t"), (LARGE, "t"), (2 * CUT_FROM, "t.gz"), (0, "t.zip/t")],
)
def test_in_a_file(size, name):
    scripts = []
    for at, case in enumerate(CASES.values()):
        data, times = case.text(size)
        tree({f"{at}/{name.partition('/')[0]}": PACKINGS[name](data)})
        scripts.append(case.script("fs", f"'{at}/{name}'", times))
    found = dict(zip(CASES, outcomes(*scripts, **HERE), strict=True))
    assert {title: each for title, each in found.items() if not CASES[title].holds(each)} == {}


@pytest.mark.slow
@pytest.mark.parametrize("title", CASES)
def test_piped(title):
    data, times = CASES[title].text(2 * CUT_FROM)
    found = value(CASES[title].script("stdin", "stdin", times), stdin=data)
    assert CASES[title].holds(found), found


@pytest.mark.slow
@pytest.mark.parametrize("size", [0, LARGE, LOOKAHEAD + LARGE])
def test_rows_leave_out_a_total_and_give_numbers_that_would_be_misread(size):
    rows = f"a;2.155;{'x' * 400}\nb;950;y\n"
    data, times = Case("k;amount;note\n", rows, "", "", "c;0,5;z\nd;0,5;z\nSumme;<3105>;\n").text(
        size
    )
    tree({"t.csv": data.replace(b"Summe;%d" % (3105 * times), b"Summe;%d" % (3105 * times + 1))})
    total = "fs.rows('t.csv').reduce((sum, row) => sum + row.Amount, 0)"
    assert value(total, **HERE) == 3105 * times + 1


def test_raw_turns_off_every_repair():
    tree({"t.csv": 'k,n\n a ,"1,200"\nb,5\nTotal,"1,205"\n'})
    rows = value("fs.rows('t.csv', {raw: true}).map(Object.values).toArray()", **HERE)
    assert rows == [[" a ", "1,200"], ["b", "5"], ["Total", "1,205"]]


def test_a_workbook_with_a_cover_subtotals_and_an_error_cell():
    rows = [["region", "amount"], ["n", 10], ["n", 5], ["n Total", 15], ["s", 20], ["s", "#N/A"]]
    rows += [["s Total", 20], ["Grand Total", 35]]
    tree({"a.xlsx": workbook(Cover=[["Quarterly report"]], Data=rows)})
    queries = (f"fs.sql(`select sum(amount) n from '{x}'`)" for x in ("a.xlsx", "a.xlsx/DATA"))
    assert outcomes(*queries, **HERE) == [[{"n": 35}]] * 2


def test_a_workbooks_own_numbers_keep_their_point_and_their_currencies():
    book = openpyxl.Workbook()
    for row in (["kg", "price", "paid", "due"], [1.234, "1,50", 1, 1], [2.125, "2,50", 2, 2]):
        book.active.append(row)
    formats = {"C2": '"$"#,##0', "C3": "#,##0 [$€-407]", "D2": '_-* #,##0 "€"', "D3": "[$EUR] 0"}
    for place, code in formats.items():
        book.active[place].number_format = code
    book.save("a.xlsx")
    calls = ["fs.sql('select sum(kg) a, sum(price) b, sum(due) c from a.xlsx')"]
    calls.append("fs.rows('a.xlsx').map((row) => +row.kg).toArray()")
    assert outcomes(*calls, **HERE) == [[{"a": 3.359, "b": 4, "c": 3}], [1.234, 2.125]]
    assert "mixes the units $, €" in failure("fs.sql('select sum(paid) from a.xlsx')", **HERE)


def test_an_option_settles_what_is_ambiguous():
    tree({"t.csv": "day;n\n01/02/2026;1,200\n03/04/2026;2,500\n"})
    query = (
        "select sum(n) n, max(month(day)) m from read_csv('t.csv', decimal = ',', dates = 'dmy')"
    )
    assert value(f"fs.sql({json.dumps(query)})", **HERE) == [{"n": 3.7, "m": 4}]


def test_the_files_of_a_glob_may_differ_in_letter_case_and_custom():
    tree({"1.csv": 'region,amount\nn,"1,000.50"\n', "2.csv": "Region;Amount\ns;2,25\n"})
    assert value("fs.sql(`select sum(amount) n from '*.csv'`)", **HERE) == [{"n": 1002.75}]


def test_each_repair_gets_one_short_note():
    tree({"t.csv": 'k,amount\na,"1,200.50"\nb,n/a\nc,1\nTotal,"1,201.50"\n'})
    said = llmbox.run("fs.sql(`select sum(amount) from 't.csv'`)", **HERE).stderr.splitlines()
    assert [each.split(": ")[0] for each in said] == ["Note", "Note"]
    assert "skipped totals" in said[0] and "1200.5 for '1,200.50'" in said[1]


def test_a_folder_of_parquet_files_is_a_table_and_a_lambda_may_have_an_arrow():
    write = "fs.mkdir('t'); for (const n of [1, 2]) fs.writeRows(`t/${n}.parquet`, [{n}]);"
    query = "select list_transform(list(n order by n), x -> x + 1) a from 't'"
    tree({"t/_SUCCESS": ""})
    result = llmbox.run(f"{write} JSON.stringify(fs.sql({json.dumps(query)}))", mounts=[".:rw"])
    assert json.loads(result.stdout) == [{"a": [2, 3]}]
