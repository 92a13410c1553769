import json
import random
from unittest.mock import patch

import pytest
from driving import failure, tree, value
from hypothesis import given, settings
from hypothesis import strategies as st

import llmbox
from llmbox.errors import CallError
from llmbox.formats.json import records, scanner
from llmbox.formats.parts import TableOptions
from llmbox.reader.report import ReadReport
from llmbox.sources.content import Content

HERE = {"mounts": ["."]}
A, B, C = ({"n": n} for n in (1, 2, 3))


def run(text, options="{}"):
    tree({"a.json": text})
    result = llmbox.run(f"JSON.stringify([...fs.rows('a.json', {options})])", **HERE)
    return json.loads(result.stdout), result.stderr


def read(text, step=1 << 16, **options):
    """The records and the warnings, with no sandbox."""
    content = Content("a.json", [text.encode(errors="replace")], None, ReadReport())
    with patch.object(scanner, "_STEP", step):
        parts = list(records.rows(content, TableOptions(**options)))
    found = [x for part in parts for x in json.loads(part.json, parse_constant=pytest.fail)]
    return found, [note.text for note in content.report.news()["notes"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"n":1}{"n":2} {"n":3}', [A, B, C]),
        ('{"n":1},\n{"n":2},\n{"n":3}', [A, B, C]),
        ('[{"n":1},{"n":2}][{"n":3}]', [A, B, C]),
        ('[]\n[{"n":1}]\n[]\n[\n {"n":2}\n]\n{"n":3}', [A, B, C]),
        ("[1,2][3]\n", [1, 2, 3]),
        ("[1,2,]\n", [1, 2]),
        ('[["a",1],["b",2]]\n', [["a", 1], ["b", 2]]),
        ('["a",1]\n["b",2]\n', [["a", 1], ["b", 2]]),
        ('[]\n[1e3,{"n":1}]\r\n[]\r\n[{"n":2}]', [[], [1000, A], [], [B]]),
        ('{"n":1}\n[2]\n3 "x"\nnull', [A, [2], 3, "x", None]),
        ('{"n":1}\n\ufeff{"n":2}\ufeff{"n":3}', [A, B, C]),
        ('\x1e{"n":1}\n\x1e{"n":2}\n', [A, B]),
        ('\0\0{"n":1}\r{"n":2}\r', [A, B]),
        ('{"id":1,"items":[{"n":1}]}\n' * 2, [{"id": 1, "items": [A]}] * 2),
    ],
)
def test_values_one_after_another_are_read_without_a_word(text, expected):
    assert run(text) == (expected, "")


@pytest.mark.parametrize(
    "junk",
    ["Starting up", "2026-03-02", "404 not found", "[INFO] up", "[1] started", '"a" b', "{'n': 1}",
     '{"n": 2', '{"n":', '{"n":[', '{"n":1,', '{"n":"cut', 'ut"}', "// exported"],
)  # fmt: skip
@pytest.mark.parametrize("line", [1, 2, 3, 4])
def test_a_line_that_is_not_json_is_skipped_and_named(junk, line):
    lines = [json.dumps(each) for each in (A, B, C)]
    lines.insert(line - 1, junk)
    text = "\n".join(lines)
    found, [warning] = read(text)
    assert records.is_json(text)
    assert found == [A, B, C]
    assert f"not JSON: 1, such as line {line}, {junk!r}" in warning


def test_skipped_lines_make_one_warning():
    found, said = run("banner\n" + '{"n":1}\noops\n' * 20_000)
    assert found == [A] * 20_000
    assert said.count("not JSON") == 1
    assert "20,001, such as line 1, 'banner'" in said


@pytest.mark.parametrize("indent", [None, 2])
def test_a_document_under_a_banner_is_found(indent):
    found, said = run(f"HTTP/2 200\ndate: today\n\n{json.dumps([A, B], indent=indent)}\n")
    assert found == [A, B]
    assert "2, such as line 1" in said


@pytest.mark.parametrize(
    "text", ['doc\tn\n{"a":1}\t1\n', 'n,doc\n1,"{""a"":1}"\n', "[id],[n]\n1,2"]
)
def test_a_table_with_json_in_it_is_not_json(text):
    assert not records.is_json(text)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{\n  "a": [\n    {"n": 1},\n    {"n": oops}\n  ]\n}', 4),
        ('{"a":[\n{"n":1},\n{"n":2},\n{"n":oops}\n]}', 4),
        ('{"a": oops, "b": [\n {"n": 1}\n]}', 1),
        ('[\n{"n": 1},\n{"n": }]', 3),
        ('[{"n":1}]\n[{"n":2},{"n', 2),
        ('{"a": [1, 2', 1),
        ('{"a":' * 5000, 1),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_broken_document_is_an_error_with_its_line(text, line):
    with pytest.raises(CallError, match=rf"EBADMSG.* line {line}\b"):
        read(text)


def test_pythons_nan_is_null_and_said():
    found, said = run('{"a": NaN, "b": "NaN \\" Infinity"}\n{"a": [-Infinity]}\n')
    assert found == [{"a": None, "b": 'NaN " Infinity'}, {"a": [None]}]
    assert "2, such as NaN" in said


def test_a_repeated_key_is_said():
    found, said = run('{"n":0,"n":1}\n{"n":2}\n')
    assert found == [A, B]
    assert "repeated key: 1, such as 'n'" in said


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ('{"v":[9007199254740993],"Records":[{"n":1},{"n":2}],"z":{}}', "Records"),
        ('{"data":{"items":[{"n":1}]}}{"data":{"items":null}}\n{"data":{"items":[{"n":2}]}}',
         "data.items"),
        ('[{"a":[{"b":[{"n":1}]},{"b":{"n":2}}]}]', "a.b"),
        ('{"a.b":[{"n":1},{"n":2}]}', "a.b"),
    ],
)  # fmt: skip
def test_path_gives_the_records_under_a_key(text, path):
    assert run(text, json.dumps({"path": path})) == ([A, B], "")


def test_a_missing_path_names_the_keys_that_there_are():
    tree({"a.json": '{"data":{"rows":[],"next":1}}'})
    message = failure("[...fs.rows('a.json', {path: 'data.items'})]", **HERE)
    assert "The keys under 'data' are 'rows', 'next'" in message


def test_pages_without_the_path_and_cut_pages_are_said():
    found, said = run('{"error":429}\n{"a":[{"n":1}]}\n{"a":[{"n":2},{', "{path: 'a'}")
    assert found == [A]
    assert "without the path: 1, such as the one at line 1" in said
    assert "not JSON: 1, such as line 3" in said


@pytest.mark.parametrize(
    ("documents", "path"),
    [
        ([{"ok": True, "tags": [A], "data": {"items": [A, B]}}], "data.items"),
        ([{"items": [], "next": "x"}, {"items": [A], "next": None}], "items"),
    ],
)
def test_a_wrapper_of_several_arrays_or_pages_is_a_record_and_its_key_is_named(documents, path):
    found, said = run("\n".join(map(json.dumps, documents)))
    assert found == documents
    assert f'{{path: "{path}"}}' in said


def test_a_document_with_one_array_of_objects_gives_those_records():
    found, said = run(json.dumps({"ok": True, "tags": ["a"], "data": {"items": [A, B]}}))
    assert found == [A, B]
    assert "data.items" in said


@pytest.mark.slow
def test_a_document_too_large_for_a_record_streams_by_its_path():
    many = ",".join([json.dumps({"n": 1, "text": "x" * 1000})] * 70_000)
    tree({"a.json": f'{{"old":{{"all":[{many}]}},"Records":[{many}]}}'})
    script = "fs.rows('a.json', {path: 'Records'}).reduce((sum, row) => sum + row.n, 0)"
    assert value(script, max_memory=64, **HERE) == 70_000
    assert 'pass {path: "old.all"}' in failure("[...fs.rows('a.json')]", **HERE)


def test_bigint_keeps_the_integers_that_a_number_cannot():
    tree({"a.json": '{"a":[9007199254740993,-9007199254740993,9007199254740991,1e30,"1e3"]}'})
    cells = "fs.rows('a.json', {bigint: true}).next().value.a"
    result = llmbox.run(cells + ".map(x => `${typeof x} ${x}`).join()", **HERE)
    expected = "bigint 9007199254740993,bigint -9007199254740993,number 9007199254740991"
    assert (result.stdout, result.stderr) == (f"{expected},number 1e+30,string 1e3\n", "")


def test_long_integers_are_exact_unless_rounded_ones_are_asked_for():
    tree({"a.json": '{"id":9007199254740993}\n' * 50_000})
    first = "`${fs.rows('a.json', %s).drop(49_999).next().value.id}`"
    assert value(first % "{}", **HERE) == "9007199254740993"
    assert value(first % "{bigint: false}", **HERE) == "9007199254740992"


def test_json_parse_and_stringify_keep_a_long_integer():
    text = '{"id":-1234567890123456789,"near":9007199254740991,"text":"1234567890123456789"}'
    assert value(f"JSON.stringify(JSON.parse('{text}'))") == text
    assert value(f"Object.values(JSON.parse('{text}')).map(x => typeof x)") == [
        "bigint",
        "number",
        "string",
    ]


def test_digits_that_are_not_lost_are_not_said():
    text = '{"a":"9007199254740993","b":0.12345678901234567891,"c":9007199254740992,"d":1%s}'
    assert read(text % ("0" * 20))[1] == []


values = st.recursive(
    st.none() | st.integers(-(10**9), 10**9) | st.text('a"\\\n{],é', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab"), inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=100)
@given(st.lists(st.fixed_dictionaries({"v": values}), max_size=6), st.integers(1, 60))
def test_every_layout_gives_the_records_wherever_the_pieces_fall(drawn, step):
    for indent in (None, 1):
        each = [json.dumps(record, indent=indent) for record in drawn]
        pages = [json.dumps(page, indent=indent) for page in (drawn[:2], drawn[2:])]
        for text in ("\n".join(each), "".join(each), "\n".join(pages), "".join(pages)):
            assert read(text, step)[0] == drawn
        wrapped = "".join(f'{{"x": {page}, "a": {{"b": {page}}}}}' for page in pages)
        assert read(wrapped, step, path="a.b") == (drawn, [])


def test_counts_are_exact_wherever_the_pieces_fall():
    text = '{"a":NaN,"a":9007199254740993}\n{"a":NaN,"a":9007199254740993\n' * 300
    for step in (7, 100, 5000):
        found, warnings = read(text, step)
        assert len(found) == 300
        assert [" 300, such as" in each for each in warnings] == [True] * 3


def test_damaged_json_gives_valid_records_or_a_call_error():
    chance, outcomes = random.Random(1), set()
    rows = [{"a": [1.5, {"b": None}], "c": "x\\y"}, {"a": 2**70}]
    seeds = [json.dumps(rows), json.dumps({"a": rows}, indent=1), "[1,2]\n[3]\n"]
    seeds.append("\n".join(map(json.dumps, rows * 2)))
    for _ in range(3000):
        text = chance.choice(seeds)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text) + 1)
            added = chance.choice([*'{}[]",:\\\n\r -\0\ufeff', "NaN", ""])
            text = text[:at] + added + text[at + chance.choice([0, 1, 5, 999]) :]
        try:
            records.is_json(text)
            read(text, chance.choice([3, 999]), path=chance.choice([None, "a", "a.a"]))
            outcomes.add("read")
        except CallError as error:
            outcomes.add(error.code)
    assert outcomes == {"read", "EBADMSG", "ENOENT"}
