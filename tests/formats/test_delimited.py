"""Delimited files as people keep them: the rows are right, or a warning says why not."""

from contextlib import suppress

import pytest
from driving import failure, printed, tree, value
from hypothesis import given, settings
from hypothesis import strategies as st
from parsing import parsed, read

import llmbox
from llmbox.errors import CallError

HERE = {"mounts": ["."]}
LONG = "".join(f"x{n},{n}\n" for n in range(40_000))


@pytest.mark.parametrize(
    ("text", "names", "rows", "said"),
    [
        ("# made by a, b\nk,n\nx,1\n# paused\n# back, at 5\ny,2\n", "k n", "x 1|y 2", "comment lines: 3"),
        ("id,n\n#1001,5\n# of visits,6\n", "id n", "#1001 5|# of visits 6", None),
        ("#id,n\n#1,5\n#2,6\n", "#id n", "#1 5|#2 6", None),
        ("# about\n# t,v\n1,5\n2,6\n", "# t v", "1 5|2 6", "comment lines: 1"),
        ("#made,today\nt,v\n1,5\n2,6\n", "t v", "1 5|2 6", "comment lines: 1"),
        ("```csv\nk,n\nx,1\n```\n", "k n", "x 1", "comment lines: 2"),
        ("#Version: 1\n#Fields: a b\nx 1\n#Fields: b a\n2 y\n", "a b", "x 1|y 2", "comment lines: 1"),
        ("#Fields: a b\nx y\t1\n", "a b", "x y 1", None),
        ("#path x\n#fields\ta\tb\n#types\ts\tn\nx\t1\n#close\tnow\n", "a b", "x 1", "comment lines: 3"),
        ('t\tn\n"Go\t1\nUp\t2\n12"\t3\n', "t n", '"Go 1|Up 2|12" 3', "quotes"),
        ('t,n\n"Go,1\nUp,2\n12",3\n', "t n", '"Go 1|Up 2|12" 3', "quotes"),
        ('t,n\n"Go" (1995),1\n"open,2\nUp,3\n', "t n", '"Go" (1995) 1|"open 2|Up 3', ": 2, such as"),
        ('t,n\n"say \\"hi\\", ok",1\n"a\\"",2\n', "t n", 'say "hi", ok 1|a" 2', "quotes"),
        ('t,n\n"a "b" c, d",1\nx, "1,5"\n', "t n", 'a "b" c, d 1|x 1,5', "quotes"),
        ('k,t\n"a,b","c"\nx,"one\ntwo,"\n', "k t", "a,b c|x one\ntwo,", "spans lines"),
        ("'k','n'\n'a,b','1'\n", "k n", "a,b 1", None),
        ("k,n\nx,1\n\ufeffk,n\ny,2\nn,k\n3,z\n", "k n", "x 1|y 2|z 3", "files: 2"),
        ("Report\nk,n\nx,1\nReport\nk,n\ny,2\n", "k n", "x 1|y 2", "files: 2"),
        ("By,Bo,\n\nLand,2019,2020\nfr,1,2\nde,3,4\n", "Land 2019 2020", "fr 1 2|de 3 4", "line 3"),
        ("By,Bo\nFor,Al\n\nk,n\nx,1\ny,2\n", "k n", "x 1|y 2", "line 4"),
        ("x,1\ny,2\n", "column_1 column_2", "x 1|y 2", "no header"),
        ("Land,2020\nfr,1\n", "Land 2020", "fr 1", None),
        ("k,n\nx,1\nSource: us\n", "k n", "x 1", "notes below"),
        ("k,n\nx\ny,1\n", "k n", "x |y 1", "fewer cells"),
        ("k,n\nx,1\nSubtotal,1\ny,2\n", "k n", "x 1|Subtotal 1|y 2", "labelled as a total"),
        ("k,n\n,kg\nx,1\ny,2\n", "k n", "x 1|y 2", "rows of units"),
        ("on,ip\n2026-03-02,10.0.0.1\n", "on ip", "2026-03-02 10.0.0.1", None),
    ],
)  # fmt: skip
def test_rows_are_right_and_what_was_guessed_is_said(text, names, rows, said):
    found, warnings = read([text.encode()])
    assert " ".join(found[0]) == names
    assert "|".join(" ".join(row[name] for name in found[0]) for row in found) == rows
    assert said in " ".join(warnings) if said else warnings == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("middle", "added", "said"),
    [
        ("# note\n", 0, "line 40,002"),
        ("k,n\n", 0, "joined files"),
        ("Total,9\n", 1, "labelled as a total"),
        ('"a,1\nb,2\nc",3\n', 3, "line 40,002"),
    ],
)
def test_a_flaw_far_down_a_file_is_treated_as_one_at_the_top(middle, added, said):
    found, warnings = read([f"k,n\n{LONG}{middle}{LONG}".encode()])
    assert (len(found), [said in each for each in warnings]) == (80_000 + added, [True])


def test_each_guess_can_be_overruled():
    tree({"a.tsv": 't\tn\n"Go\t1\n12"\t3\n# x\n', "b.csv": 't,n\n"a" b,1\n'})
    options = ["{}", "{quote: '\"'}", "{comments: false}"]
    counts = ", ".join(f"[...fs.rows('a.tsv', {each})].length" for each in options)
    assert value(f"[{counts}]", **HERE) == [2, 1, 3]
    assert "line 2 has a quote" in failure("[...fs.rows('b.csv', {quote: '\"'})]", **HERE)


@pytest.mark.parametrize(
    "text", ["a: 1\nb:\n  - x, y\n", "<a>\n<b>1</b>\n</a>\n", "It was a dark and stormy night.\n"]
)
def test_what_is_no_table_gets_that_one_warning(text):
    assert ["not a table" in each for each in read([text.encode()])[1]] == [True]


def test_a_column_that_does_not_exist_is_named_once_beside_the_real_ones():
    tree({"a.csv": "Item,Amount\npen,2\nink,3\n", "a.ndjson": '{"Amount":1}\n{"rare":2}\n'})
    for name in ("a.csv", "a.ndjson"):
        result = llmbox.run(f"fs.rows('{name}').map(row => row.amont).toArray()", **HERE)
        assert result.stderr.count('no column "amont"') == 1
        assert '"Amount"' in result.stderr
    assert llmbox.run("fs.rows('a.ndjson').map(row => row.rare).toArray()", **HERE).stderr == ""


def test_a_row_is_still_a_plain_object_to_a_script():
    tree({"a.csv": "a,constructor,__proto__\n1,2,3\n", "b.csv": "a\n1\n"})
    script = """const [odd] = fs.rows("a.csv"), [row] = fs.rows("b.csv"), keys = [];
        row.added = 2; for (const key in row) keys.push(key);
        console.log(await row, keys, JSON.stringify(odd), structuredClone(row), `${row}`);
        console.log(row.hasOwnProperty("a"), "b" in row, row instanceof Object)"""
    assert printed(script, **HERE).split("\n") == [
        """{ a: '1', added: 2 } [ 'a', 'added' ] {"a":"1","constructor":"2","__proto__":"3"}"""
        " { a: '1', added: 2 } [object Object]",
        "true false true",
    ]


def test_one_flaw_in_many_files_gives_few_warnings():
    tree({f"{n}.csv": "Title\nk,n\nx,1\n" for n in range(50)})
    done = llmbox.run("[...fs.rows('*.csv')].length", **HERE).stderr
    assert (done.count("\n"), "47 more" in done) == (4, True)


TOKENS = [
    '"',
    "'",
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "#",
    "# ",
    "#Fields: ",
    "a",
    "1",
    " ",
    "\\",
    "\ufeff",
]


@pytest.mark.slow
@settings(max_examples=1000)
@given(st.lists(st.sampled_from(TOKENS), max_size=30), st.sampled_from([None, 0, 2]))
def test_any_text_gives_rows_or_a_clear_error(tokens, header):
    with suppress(CallError):
        rows = parsed(["".join(tokens).encode()], header=header)
        assert all(isinstance(cell, str) for row in rows for cell in row.values())
