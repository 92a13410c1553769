"""fs.data."""

import gzip

import pytest
from driving import outcomes, printed, tree, value

import llmbox

HERE = {"mounts": ["."]}
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)
)


def test_each_format_is_a_value():
    files = {
        "a.json": '\ufeff{"a": [1, null]}',
        "b.yml.gz": gzip.compress(b"a: 1\n---\nb: 2\n---\n"),
        "c.toml": "[a]\r\nday = 2026-03-02\r\n",
        "d.xml": '<?xml version="1.0" encoding="latin-1"?><a id="1"><b>é</b><b>2</b></a>'.encode(
            "latin-1"
        ),
        "config": "<a>1</a>",
        "e.txt": "a: 1",
    }
    tree(files)
    assert outcomes(
        *(f"fs.data('{each}')" for each in files), "fs.data('e.txt', {format: 'yaml'})", **HERE
    ) == [
        {"a": [1, None]},
        [{"a": 1}, {"b": 2}],
        {"a": {"day": "2026-03-02"}},
        {"a": {"@id": "1", "b": ["é", "2"]}},
        {"a": "1"},
        "EINVAL",
        {"a": 1},
    ]


def test_yaml_means_what_its_writer_did():
    text = "on: NO\nports: 22:22\nmode: 0644\n1.10: 2026-03-02\nref: !Ref x\n"
    text += "base: &b {a: 1, c: true}\n"
    tree({"a.yaml": text + "own: {<<: *b, a: 2}\ncode: !!python/name:os.system ''"})
    result = llmbox.run("JSON.stringify(fs.data('a.yaml'))", **HERE)
    assert (result.stdout, result.stderr) == (
        '{"on":"NO","ports":"22:22","mode":"0644","1.10":"2026-03-02","ref":{"!Ref":"x"},'
        '"base":{"a":1,"c":true},"own":{"a":2,"c":true},"code":{"!!python/name:os.system":""}}\n',
        "",
    )


def test_long_integers_are_exact_and_a_repeated_key_is_said():
    tree({"a.json": '{"a": 1, "a": 9007199254740993}', "a.yaml": "a: 1\na: .inf"})
    shown = printed("[fs.data('a.json').a, fs.data('a.yaml').a]", **HERE)
    assert (shown.count("'a' is repeated"), shown.splitlines()[-1]) == (
        2,
        "[ 9007199254740993n, Infinity ]",
    )


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.json", '{\n"a": 1,\n"b"}', "on line 3"),
        ("a.yaml", "a: 1\nb: 2\n c: 3", "on line 3"),
        ("a.toml", "a = 1\n\nb = ", "line 3"),
        ("a.xml", "\n\n<a>\n</b>", "line 4"),
        ("a.yaml", LAUGHS, "aliases expand"),
        ("a.yaml", MERGES, "aliases expand"),
        ("a.yaml", "&a [*a]", "is inside it"),
        ("a.yaml", "[" * 100_000, "nested too deeply|nesting depth"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY x SYSTEM "b">]><a>&x;</a>', "declares entities"),
    ],
    ids=range(9),
)
def test_a_bad_document_or_a_bomb_is_refused_with_the_reason(name, text, said):
    tree({name: text})
    with pytest.raises(llmbox.ScriptError, match=said):
        llmbox.run(f"fs.data('{name}')", **HERE)


def test_json_with_comments_and_yaml_as_version_1_2_has_it():
    tree({"tsconfig.json": '{\n  // note\n  "a": "x//y", /* more */\n}\n'})
    tree({"a.yaml": "rate: 1e-4\na: &x 1\nb: *x\nc: &x 2\nd: *x\n"})
    expected = [{"a": "x//y"}, {"rate": 0.0001, "a": 1, "b": 1, "c": 2, "d": 2}]
    assert value("[fs.data('tsconfig.json'), fs.data('a.yaml')]", **HERE) == expected
